#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/nested_type.h"
#include "common/text_pool.h"
#include "common/type.h"

/// What Arrow's format strings mean. Import and export both read it here.
namespace tenon::arrow_c {

/// How an Arrow array holds its values. The sizes named are in Format::size.
enum class Layout : uint8_t {
  Null,
  Plain,       ///< As tenon's Storage.
  Bits,        ///< BOOLEAN.
  Bytes,       ///< Behind offsets of `size` bytes.
  Views,       ///< Bytes behind 16-byte views.
  Opaque,      ///< `size` bytes that tenon only carries.
  Seconds,     ///< A timestamp.
  Millis,      ///< A timestamp.
  Nanos,       ///< A timestamp.
  DateMillis,  ///< A date.
  Decimal,     ///< An integer of `size` bytes.
  Uuid,
  Months,        ///< An interval.
  DayMillis,     ///< An interval.
  MonthDayNano,  ///< An interval.
  Struct,
  List,       ///< Behind offsets of `size` bytes.
  ListView,   ///< Behind offsets and sizes of `size` bytes.
  FixedList,  ///< Of `size` elements.
  Map,
  DenseUnion,
  SparseUnion,
  RunEnds,
  Dictionary,  ///< Behind indexes of `size` bytes.
};

struct Format {
  Layout layout = Layout::Null;
  size_t size = 0;
  /// Nested, without its details, unless SQL can compute on the values.
  Type type = TypeId::Nested;
  /// Of a union: the code of each member.
  std::vector<int8_t> codes;
};

/// Throws error[input] for a format that Arrow does not define.
Format parse_format(std::string_view format, std::string_view metadata);

/// The spelling with which a column of this type leaves.
ArrowSpelling spelling_of(const Type& type);
ArrowSpelling child_spelling(const NestedType& type, size_t index);
/// The meaning of `spelling_of(type)`, found without parsing if the type is not nested.
Format format_of(const Type& type);

/// The whole of an ArrowSchema's metadata, which may be null.
std::string_view metadata_bytes(const char* metadata);
/// The name of the extension type, or "".
std::string_view extension_name(std::string_view metadata);

/// The number of buffers of an array, or the least number for Views.
size_t buffer_count(Layout layout);
/// Whether buffer 0 is a validity bitmap.
constexpr bool has_validity(Layout layout) {
  return layout != Layout::Null && layout != Layout::DenseUnion && layout != Layout::SparseUnion &&
         layout != Layout::RunEnds;
}

inline constexpr int64_t kMillisPerDay = 86'400'000;

struct ArrowDayMillis {
  int32_t days;
  int32_t millis;
};

struct ArrowMonthDayNano {
  int32_t months;
  int32_t days;
  int64_t nanos;
};

}  // namespace tenon::arrow_c
