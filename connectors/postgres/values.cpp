#include "connectors/postgres/values.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/binary.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "common/text/numbers.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/field_parser.h"
#include "connectors/postgres/wire.h"

namespace tenon::io::postgres {
namespace {

/// PostgreSQL counts from 2000.
constexpr int32_t kEpochDays = 10957;

bool has_direct_form(const SourceType& source, const Type& target) {
  if (source.is_array()) {
    return false;
  }
  switch (source.kind) {
    case Kind::Integer:
      return target.id >= source.natural.id && target.id <= TypeId::BigInt;
    case Kind::Text:
      return target.id == TypeId::Varchar;
    case Kind::Numeric:
    case Kind::Padded:
    case Kind::Jsonb:
    case Kind::Printed:
      return false;
    default:
      return target == source.natural;
  }
}

/// Or the bits of a float.
int64_t integer_from(Wire in) {
  const size_t size = in.rest().size();
  return size == 8 ? in.number<int64_t>() : size == 4 ? in.number<int32_t>() : in.number<int16_t>();
}

void append_narrowed(Int128 value, size_t width, ColumnBuilder& column) {
  switch (width) {
    case sizeof(int16_t):
      return column.append(static_cast<int16_t>(value));
    case sizeof(int32_t):
      return column.append(static_cast<int32_t>(value));
    case sizeof(int64_t):
      return column.append(static_cast<int64_t>(value));
    default:
      return column.append(value);
  }
}

/// Its digits are of base 10,000, and the first stands for 10,000 to the power of `weight`.
std::optional<Int128> decimal_from(Wire in, int scale) {
  constexpr uint16_t kNegative = 0x4000;
  const int count = in.number<int16_t>();
  const int weight = in.number<int16_t>();
  const auto sign = in.number<uint16_t>();
  in.number<int16_t>();
  if (sign != 0 && sign != kNegative) {
    return std::nullopt;
  }
  Int128 value = 0;
  for (int place = 0; place < count; ++place) {
    const int digit = in.number<int16_t>();
    const int power = (4 * (weight - place)) + scale;
    if (power <= -4 || power >= kWidestDecimal) {
      return std::nullopt;
    }
    value +=
        power >= 0 ? digit * kPowersOfTen[power] : digit / static_cast<int>(kPowersOfTen[-power]);
  }
  return sign == kNegative ? -value : value;
}

/// The largest and the least value are the infinities.
template <typename T>
bool append_moment(Wire in, T epoch, ColumnBuilder& column) {
  constexpr T kInfinite = std::numeric_limits<T>::max();
  const T moment = in.number<T>();
  if (moment == kInfinite || moment < -kInfinite) {
    column.append<T>(moment > 0 ? kInfinite : -kInfinite);
  } else if (moment < kInfinite - epoch) {
    column.append<T>(moment + epoch);
  } else {
    return false;
  }
  return true;
}

bool append_interval(Wire in, ColumnBuilder& column) {
  Interval interval;
  interval.micros = in.number<int64_t>();
  interval.days = in.number<int32_t>();
  interval.months = in.number<int32_t>();
  const bool is_infinite = (interval.months == INT32_MAX && interval.micros == INT64_MAX) ||
                           (interval.months == INT32_MIN && interval.micros == INT64_MIN);
  column.append(interval);
  return !is_infinite;
}

/// Up to `end`, which is taken too.
std::string_view take_until(char end, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

/// `-100:05:06.5`
std::optional<int64_t> clock_from_text(std::string_view text) {
  const bool is_negative = eat(text, "-");
  const auto hours = parse_integer<int64_t>(take_until(':', text));
  const auto minutes = parse_integer<int64_t>(take_until(':', text));
  const auto micros = parse_decimal(text, 8, 6);
  if (!hours || !minutes || !micros) {
    return std::nullopt;
  }
  const Int128 sum = (Int128{*hours} * kMicrosPerHour) + (*minutes * kMicrosPerMinute) + *micros;
  return static_cast<int64_t>(is_negative ? -sum : sum);
}

/// `1 year 2 mons -3 days +04:05:06`
std::optional<Datum> interval_from_text(std::string_view text) {
  Interval interval;
  while (!text.empty()) {
    const std::string_view amount = take_until(' ', text);
    const std::string_view unit = take_until(' ', text);
    const auto number = unit.empty() ? clock_from_text(amount) : parse_integer<int64_t>(amount);
    if (!number) {
      return std::nullopt;
    }
    if (unit.empty()) {
      interval.micros = *number;
    } else if (unit.starts_with("day")) {
      interval.days = static_cast<int32_t>(*number);
    } else {
      interval.months += static_cast<int32_t>(*number * (unit.starts_with("year") ? 12 : 1));
    }
  }
  return Datum::of(interval);
}

/// From `0044-03-15 12:00:00 BC` to DuckDB's `0044-03-15 (BC) 12:00:00`.
std::string with_era_after_date(std::string_view text) {
  text.remove_suffix(std::string_view(" BC").size());
  const std::string_view date = take_until(' ', text);
  return fmt::format("{} (BC){}{}", date, text.empty() ? "" : " ", text);
}

std::string significant_digits(std::string_view number) {
  std::string digits =
      take_until('e', number) | std::views::filter(is_digit) | std::ranges::to<std::string>();
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

/// Nothing unless the DOUBLE would be printed with the same digits.
std::optional<Datum> exact_double_from(std::string_view text) {
  const std::optional<double> number = parse_double(text);
  if (!number || significant_digits(fmt::to_string(*number)) != significant_digits(text)) {
    return std::nullopt;
  }
  return Datum::of(*number);
}

/// What follows an opening quote, without its backslashes.
std::string_view take_quoted(std::string_view& text, Arena& arena) {
  std::string value;
  while (!text.empty() && !eat(text, "\"")) {
    eat(text, "\\");
    value += text.substr(0, 1);
    text.remove_prefix(text.empty() ? 0 : 1);
  }
  return arena.copy(value);
}

}  // namespace

ValueReader::ValueReader(SourceType source, Type target, bool is_given)
    : source_(std::move(source)),
      target_(std::move(target)),
      width_(size_of(target_.storage())),
      is_given_(is_given),
      is_direct_(has_direct_form(source_, target_)) {}

bool ValueReader::is_sent_as_text() const {
  const Kind kind = source_.kind;
  return !source_.is_array() && (kind == Kind::Text || kind == Kind::Padded || kind == Kind::Jsonb);
}

std::string_view ValueReader::text_in_copy(std::string_view bytes) const {
  // A jsonb begins with the version of its form.
  return source_.kind == Kind::Jsonb && !source_.is_array() ? bytes.substr(1) : bytes;
}

bool ValueReader::append_from_copy(std::string_view bytes, Arena& arena,
                                   ColumnBuilder& column) const {
  if (is_direct_) {
    return append_binary(bytes, column);
  }
  const std::optional<Datum> value = from_text(text_in_copy(bytes), arena);
  if (value) {
    column.append_datum(value);
  }
  return value.has_value();
}

bool ValueReader::append_binary(std::string_view bytes, ColumnBuilder& column) const {
  Wire in(bytes);
  switch (source_.kind) {
    case Kind::Boolean:
      column.append<uint8_t>(in.letter() != 0 ? 1 : 0);
      return true;
    case Kind::Integer:
    case Kind::Float:
    case Kind::Time:
      append_narrowed(integer_from(in), width_, column);
      return true;
    case Kind::Decimal: {
      const std::optional<Int128> value = decimal_from(in, target_.scale);
      append_narrowed(value.value_or(0), width_, column);
      return value.has_value();
    }
    case Kind::Uuid: {
      const UInt128 high = in.number<uint64_t>();
      column.append((high << 64) | in.number<uint64_t>());
      return true;
    }
    case Kind::Date:
      return append_moment<int32_t>(in, kEpochDays, column);
    case Kind::Timestamp:
      return append_moment<int64_t>(in, kEpochDays * kMicrosPerDay, column);
    case Kind::Interval:
      return append_interval(in, column);
    default:
      column.append_bytes(bytes);
      return true;
  }
}

std::optional<Datum> ValueReader::from_text(std::string_view text, Arena& arena) const {
  if (!source_.is_array()) {
    return scalar_from(target_, text, arena);
  }
  if (!is_list(target_)) {
    return parse_value(target_, text, arena);
  }
  // Bounds, as in `[0:1]={7,8}`, are dropped.
  text.remove_prefix(std::min(text.find('{'), text.size()));
  return take_array(target_, text, arena);
}

std::optional<Datum> ValueReader::scalar_from(const Type& type, std::string_view text,
                                              Arena& arena) const {
  const Kind kind = source_.kind;
  if (kind == Kind::Padded) {
    text = text.substr(0, text.find_last_not_of(' ') + 1);
  } else if (kind == Kind::Bytea && type.id == TypeId::Blob && eat(text, "\\x")) {
    return parse_hex(text, arena).transform(Datum::of_bytes);
  } else if (kind == Kind::Interval && type.id == TypeId::Interval) {
    return interval_from_text(text);
  } else if (kind == Kind::Numeric && type.id == TypeId::Double && !is_given_) {
    return exact_double_from(text);
  } else if (type.is_moment() && text.ends_with(" BC")) {
    return parse_value(type, with_era_after_date(text), arena);
  }
  return parse_value(type, text, arena);
}

std::optional<Datum> ValueReader::take_array(const Type& list, std::string_view& text,
                                             Arena& arena) const {
  if (!eat(text, "{")) {
    return std::nullopt;
  }
  std::vector<std::optional<Datum>> elements;
  while (!eat(text, "}")) {
    if (text.empty() || !take_element(element_of(list), text, arena, elements.emplace_back())) {
      return std::nullopt;
    }
    eat(text, ",");
  }
  return Datum::of_bytes(encode_nested(*list.nested, elements, arena));
}

bool ValueReader::take_element(const Type& type, std::string_view& text, Arena& arena,
                               std::optional<Datum>& element) const {
  if (is_list(type)) {
    element = take_array(type, text, arena);
  } else if (eat(text, "\"")) {
    element = scalar_from(type, take_quoted(text, arena), arena);
  } else if (!text.starts_with('{')) {
    const std::string_view bare = text.substr(0, text.find_first_of(",}"));
    text.remove_prefix(bare.size());
    if (bare == "NULL") {
      return true;
    }
    element = scalar_from(type, bare, arena);
  }
  return element.has_value();
}

std::string ValueReader::complaint(std::string_view column, std::string_view sent,
                                   bool is_from_copy) const {
  const std::string name = printable(column);
  const std::string value = !is_from_copy ? excerpt(sent)
                            : is_direct_  ? "a value that is NaN, infinite or too large"
                                          : excerpt(text_in_copy(sent));
  const std::string fault =
      fmt::format("column \"{}\": {} does not fit the type {}", name, value, target_.name());
  return is_given_
             ? fault
             : fmt::format("{}; give it another: WITH (types = {{'{}': '{}'}})", fault, name,
                           source_.kind == Kind::Numeric && !source_.is_array() ? "DECIMAL(38,10)"
                                                                                : "VARCHAR");
}

}  // namespace tenon::io::postgres
