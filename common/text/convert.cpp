#include "common/text/convert.h"

#include <array>

#include "common/names.h"
#include "common/text/binary.h"
#include "common/text/exact.h"
#include "common/text/inet.h"
#include "common/text/json_node.h"
#include "common/text/nested_text.h"
#include "common/text/numbers.h"
#include "common/text/times.h"

namespace tenon {
namespace {

template <typename T>
std::optional<Datum> as_datum(std::optional<T> value) {
  return value ? std::optional(Datum::of(*value)) : std::nullopt;
}

std::optional<std::string_view> parse_bytes(const Type& type, std::string_view text, Arena& arena) {
  if (type.id == TypeId::Inet) {
    return Inet::parse(text).transform([&](const Inet& inet) { return inet.encode(arena); });
  }
  if (type.id == TypeId::LooseJson) {
    return arena.copy(json_quoted(text));
  }
  std::shared_ptr<void> holder;
  return parse_json(text, holder) ? std::optional(text) : std::nullopt;
}

}  // namespace

std::string_view loose_text(std::string_view json, Arena& arena) {
  if (json.size() < 2 || !json.starts_with('"')) {
    return json;
  }
  if (!json.contains('\\')) {
    return json.substr(1, json.size() - 2);
  }
  std::shared_ptr<void> holder;
  const auto node = parse_json(json, holder);
  return node ? arena.copy(node->text()) : json;
}

char* format_fixed(const Type& type, Datum value, char* out) {
  switch (type.id) {
    case TypeId::Boolean:
      return format_boolean(value.as<uint8_t>() != 0, out);
    case TypeId::Integer:
      return format_signed(value.as<int32_t>(), out);
    case TypeId::BigInt:
      return format_signed(value.as<int64_t>(), out);
    case TypeId::Float:
      return format_float(value.as<float>(), out);
    case TypeId::Double:
      return format_double(value.as<double>(), out);
    case TypeId::Uuid:
      return format_uuid(value.as<UInt128>(), out);
    case TypeId::Date:
      return format_date(value.as<int32_t>(), out);
    case TypeId::Timestamp:
      return format_timestamp(value.as<int64_t>(), out);
    case TypeId::TimestampTz:
      return format_timestamptz(value.as<int64_t>(), type.zone, out);
    case TypeId::TimestampNs:
      return format_timestamp_ns(value.as<int64_t>(), out);
    case TypeId::Time:
      return format_clock(value.as<uint64_t>(), out);
    case TypeId::Interval:
      return format_interval(value.as<Interval>(), out);
    default:
      return format_decimal(exact_value(type, value), type.width, type.scale, out);
  }
}

std::string format_value(const Type& type, Datum value) {
  if (type.id == TypeId::Varchar || type.id == TypeId::Json) {
    return std::string(value.bytes());
  }
  if (type.id == TypeId::LooseJson) {
    Arena arena;
    return std::string(loose_text(value.bytes(), arena));
  }
  if (type.id == TypeId::Inet) {
    return Inet::of(value.bytes()).text();
  }
  if (type.nested) {
    return format_nested(*type.nested, value.bytes());
  }
  if (type.is_bytes()) {
    return format_blob(value.bytes());
  }
  std::array<char, kLongestFixedText> text;
  return {text.data(), format_fixed(type, value, text.data())};
}

std::optional<Datum> parse_value(const Type& type, std::string_view text, Arena& arena) {
  switch (type.id) {
    case TypeId::Boolean:
      return as_datum(parse_boolean(text));
    case TypeId::TinyInt:
      return as_datum(parse_integer<int8_t>(text));
    case TypeId::SmallInt:
      return as_datum(parse_integer<int16_t>(text));
    case TypeId::Integer:
      return as_datum(parse_integer<int32_t>(text));
    case TypeId::BigInt:
      return as_datum(parse_integer<int64_t>(text));
    case TypeId::HugeInt:
      return as_datum(parse_wide_integer(text, true));
    case TypeId::UTinyInt:
      return as_datum(parse_integer<uint8_t>(text));
    case TypeId::USmallInt:
      return as_datum(parse_integer<uint16_t>(text));
    case TypeId::UInteger:
      return as_datum(parse_integer<uint32_t>(text));
    case TypeId::UBigInt:
      return as_datum(parse_integer<uint64_t>(text));
    case TypeId::Float:
      return as_datum(parse_float(text));
    case TypeId::Double:
      return as_datum(parse_double(text));
    case TypeId::Decimal:
      return as_datum(parse_decimal(text, type.width, type.scale));
    case TypeId::Varchar:
      return Datum::of_bytes(text);
    case TypeId::Blob:
      return parse_blob(text, arena).transform(Datum::of_bytes);
    case TypeId::Uuid:
      return as_datum(parse_uuid(text));
    case TypeId::Date:
      return as_datum(parse_date(text));
    case TypeId::Timestamp:
      return as_datum(parse_timestamp(text));
    case TypeId::TimestampTz:
      return as_datum(parse_timestamptz(text, type.zone));
    case TypeId::TimestampNs:
      return as_datum(parse_timestamp_ns(text));
    case TypeId::Time:
      return as_datum(parse_time(text));
    case TypeId::Json:
    case TypeId::LooseJson:
    case TypeId::Inet:
      return parse_bytes(type, text, arena).transform(Datum::of_bytes);
    case TypeId::Interval:
      return as_datum(parse_interval(text));
    default:
      return std::nullopt;
  }
}

}  // namespace tenon
