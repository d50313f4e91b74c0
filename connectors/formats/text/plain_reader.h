#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "common/text/time_parser.h"
#include "connectors/formats/text/field_parser.h"
#include "connectors/formats/text/plain_values.h"

namespace tenon::io {

namespace plain {

template <typename T>
struct IntegerReader {
  using Value = T;
  bool operator()(std::string_view text, T& value) const {
    int64_t wide = 0;
    const bool found = read_integer(text, wide) && std::in_range<T>(wide);
    value = static_cast<T>(wide);
    return found;
  }
};

template <typename T, bool (*kRead)(std::string_view, T&)>
struct SimpleReader {
  using Value = T;
  bool operator()(std::string_view text, T& value) const { return kRead(text, value); }
};

template <typename T, bool (*kRead)(std::string_view, char, T&)>
struct FloatingReader {
  using Value = T;
  static constexpr size_t kSafeDigits = 15;
  char mark;
  /// A long integer is then left to the FieldParser, since it may be an id that would be rounded.
  bool is_guessed = false;
  bool operator()(std::string_view text, T& value) const {
    return (!is_guessed || text.size() <= kSafeDigits || text.contains(mark)) &&
           kRead(text, mark, value);
  }
};

template <typename T>
struct DecimalReader {
  using Value = T;
  char mark;
  uint8_t width;
  uint8_t scale;
  bool operator()(std::string_view text, T& value) const {
    return read_decimal(text, mark, width, scale, value);
  }
};

}  // namespace plain

/// Calls `use` with the quick reader of the parser's type, and returns what it returns; or false
/// if there is no such reader. `mark` is the decimal mark, if one may be assumed.
template <typename Use>
bool with_plain_reader(const FieldParser& parser, std::optional<char> mark, const Use& use) {
  using namespace plain;
  const Type& type = parser.type();
  switch (type.id) {
    case TypeId::Boolean:
      return use(SimpleReader<uint8_t, read_boolean>{});
    case TypeId::TinyInt:
      return use(IntegerReader<int8_t>{});
    case TypeId::SmallInt:
      return use(IntegerReader<int16_t>{});
    case TypeId::Integer:
      return use(IntegerReader<int32_t>{});
    case TypeId::BigInt:
      return use(IntegerReader<int64_t>{});
    case TypeId::UTinyInt:
      return use(IntegerReader<uint8_t>{});
    case TypeId::USmallInt:
      return use(IntegerReader<uint16_t>{});
    case TypeId::UInteger:
      return use(IntegerReader<uint32_t>{});
    case TypeId::UBigInt:
      return use(IntegerReader<uint64_t>{});
    case TypeId::Float:
      return mark && use(FloatingReader<float, read_float>{*mark});
    case TypeId::Double:
      return mark && use(FloatingReader<double, read_double>{*mark, parser.is_guessed()});
    case TypeId::Decimal:
      return mark && (type.width <= 18 ? use(DecimalReader<int64_t>{*mark, type.width, type.scale})
                                       : use(DecimalReader<Int128>{*mark, type.width, type.scale}));
    case TypeId::Date:
      return !parser.has_pattern() && use(SimpleReader<int32_t, read_iso_date>{});
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return !parser.has_pattern() && type.zone == nullptr &&
             use(SimpleReader<int64_t, read_iso_timestamp>{});
    case TypeId::TimestampNs:
      return !parser.has_pattern() && use(SimpleReader<int64_t, read_iso_timestamp_ns>{});
    default:
      return false;
  }
}

}  // namespace tenon::io
