#include "connectors/formats/debezium/field_values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/base64.h"
#include "common/text/binary.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "common/text/numbers.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/debezium/iso_forms.h"
#include "connectors/formats/messages/binary_decimal.h"
#include "connectors/formats/messages/messages.h"

namespace tenon::io::debezium {
namespace {

using Kind = FieldForm::Kind;

/// What stands for PostgreSQL's infinite timestamps, in every unit.
constexpr int64_t kPostgresInfinity = 9'223'372'036'825'200'000;
constexpr int64_t kPostgresNegativeInfinity = -9'223'372'036'832'400'000;
/// The same as days, of which Debezium keeps only 32 bits.
constexpr int64_t kPostgresInfiniteDay = -2'147'472'692;
constexpr int64_t kPostgresNegativeInfiniteDay = -2'147'472'691;

/// A binary decimal as a value of `type`, if that is a DECIMAL which holds it as it stands.
Cell exact_decimal(std::string_view bytes, int scale, const Type& type) {
  if (type.id != TypeId::Decimal || type.scale != scale) {
    return std::nullopt;
  }
  return unscaled_decimal(bytes, type.width).transform(Datum::of<Int128>);
}

template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

/// The conversion of one value of a column, which may hold further values.
class Conversion {
 public:
  Conversion(FieldConverter& field, CellPlace place, JsonParts& json, CellReader& cells)
      : field_(field), place_(place), json_(json), cells_(cells) {}

  Cell of(JsonValue value, const Type& type, const FieldForm& form) {
    switch (value.kind) {
      case JsonValue::Kind::String:
        return of_string(value, type, form);
      case JsonValue::Kind::Object:
        return of_object(value, type, form);
      case JsonValue::Kind::Array:
        return of_array(value, type, form);
      case JsonValue::Kind::Bare:
        return of_number(value, type, form);
      default:
        return std::nullopt;
    }
  }

 private:
  [[noreturn]] void fail(std::string_view value, std::string_view problem) const {
    throw BadMessage{fmt::format("column \"{}\": {} {}", printable(field_.column.name),
                                 excerpt(value), problem)};
  }

  Cell as_plain_json(JsonValue value, const Type& type) { return cells_.read(value, type, place_); }

  /// For a value whose own type is not the declared one. Its text is read as that of any input is.
  Cell cast(JsonValue::Kind kind, std::string_view text, const Type& type) {
    return as_plain_json({kind, cells_.arena().copy(text)}, type);
  }

  Cell of_string(JsonValue value, const Type& type, const FieldForm& form) {
    const bool is_unknown = form.kind == Kind::Unknown;
    if (form.kind == Kind::Decimal) {
      return of_decimal(value.text, form.scale, type);
    }
    if (type.is_numeric() && is_unknown && is_base64_decimal(value.text)) {
      return of_decimal(value.text, assumed_scale(value.text, type), type);
    }
    // A database's JSON comes as a string that holds it.
    if (type.id == TypeId::Json) {
      const Cell json = parse_value(type, value.text, cells_.arena());
      if (!json) {
        fail(value.text, "is not valid JSON");
      }
      return json;
    }
    if (type.id == TypeId::Blob) {
      return of_binary(
          value, form.kind == Kind::Bytes ? Binary::Base64 : binary_form(value.text, is_unknown));
    }
    const std::optional<std::string> words = respell_iso(value.text, type);
    return words ? cast(JsonValue::Kind::String, *words, type) : as_plain_json(value, type);
  }

  int assumed_scale(std::string_view text, const Type& type) const {
    if (type.id != TypeId::Decimal && !(type.is_integer() && field_.base64_decimals)) {
      fail(text,
           "looks like a decimal in base64, whose scale no schema in the message gives; "
           "declare the column as DECIMAL, with the scale that it has in the database");
    }
    return type.id == TypeId::Decimal ? type.scale : 0;
  }

  static bool is_hex(std::string_view text) {
    return text.size() % 2 == 0 && text.find_first_not_of("0123456789abcdef") == text.npos;
  }

  static std::string from_url_safe(std::string_view base64) {
    std::string text(base64);
    std::ranges::replace(text, '-', '+');
    std::ranges::replace(text, '_', '/');
    return text;
  }

  /// A schema calls base64, hex digits and text alike a string.
  Binary binary_form(std::string_view text, bool has_no_schema) const {
    if (field_.binary || text.empty()) {
      return field_.binary.value_or(Binary::Base64);
    }
    if (is_hex(text) || (!has_no_schema && (text.ends_with('=') ||
                                            parse_base64(from_url_safe(text), cells_.arena())))) {
      fail(text,
           "could stand for more than one BLOB; say how it is written, as in "
           "WITH (binary_handling = 'base64'), or 'hex' or 'text'");
    }
    return has_no_schema ? Binary::Base64 : Binary::Text;
  }

  Cell of_binary(JsonValue value, Binary form) {
    if (form == Binary::Text) {
      return as_plain_json(value, TypeId::Blob);
    }
    const std::string text =
        form == Binary::UrlSafeBase64 ? from_url_safe(value.text) : std::string(value.text);
    const std::optional<std::string_view> bytes =
        form == Binary::Hex ? parse_hex(text, cells_.arena()) : parse_base64(text, cells_.arena());
    if (!bytes) {
      fail(value.text, form == Binary::Hex ? "is not hex digits" : "is not base64");
    }
    return Datum::of_bytes(*bytes);
  }

  bool is_base64_decimal(std::string_view text) const {
    // Neither mode changes how a DOUBLE is written.
    const bool is_base64 =
        !text.empty() && text != "Infinity" && parse_base64(text, cells_.arena());
    if (field_.base64_decimals) {
      return *field_.base64_decimals && (is_base64 || field_.column.type.id == TypeId::Decimal);
    }
    if (is_base64 && number_in<double>(text)) {
      fail(text,
           "reads both as digits and as base64, and the message has no schema; say which, as in "
           "WITH (decimal_handling = 'precise') or 'string'");
    }
    return is_base64;
  }

  Cell of_decimal(std::string_view text, int scale, const Type& type) {
    const std::optional<std::string_view> bytes = parse_base64(text, cells_.arena());
    if (!bytes || bytes->empty() || bytes->size() > kMostDecimalBytes) {
      fail(text, "is not a decimal in base64");
    }
    const Cell exact = exact_decimal(*bytes, scale, type);
    return exact ? exact : cast(JsonValue::Kind::Bare, decimal_text(*bytes, scale), type);
  }

  Cell of_object(JsonValue value, const Type& type, const FieldForm& form) {
    if (form.kind != Kind::VariableDecimal && !type.is_numeric()) {
      return as_plain_json(value, type);
    }
    const JsonMembers members = json_.members(value.text);
    const std::string_view unscaled = value_of(members, "value");
    if (unscaled.empty()) {
      return as_plain_json(value, type);
    }
    const int scale = read_scale(value_of(members, "scale"));
    return of_decimal(json_.text(unscaled), scale, type);
  }

  Cell of_array(JsonValue value, const Type& type, const FieldForm& form) {
    if (!type.nested || type.nested->kind != NestedType::Kind::List) {
      return as_plain_json(value, type);
    }
    const FieldForm element_form = form.element.empty() ? FieldForm() : form.element[0];
    std::vector<Cell> items;
    for (const std::string_view element : json_.elements(value.text)) {
      items.push_back(
          of(cells_.value(element, place_), type.nested->children[0].type, element_form));
    }
    return Datum::of_bytes(encode_nested(*type.nested, items, cells_.arena()));
  }

  /// What a number counts: what the schema says, or else what the declared type suggests.
  static Kind meaning_of_number(const Type& type, const FieldForm& form) {
    const bool is_time = form.kind == Kind::Days || form.kind == Kind::Instant ||
                         form.kind == Kind::Duration ||
                         (form.kind == Kind::Year && type.id != TypeId::Varchar);
    if (is_time && !type.is_numeric()) {
      return form.kind;
    }
    if (type.is_timestamp() || type.id == TypeId::TimestampNs) {
      return Kind::Instant;
    }
    if (type.id == TypeId::Interval || type.id == TypeId::Time) {
      return Kind::Duration;
    }
    return type.id == TypeId::Date ? Kind::Days : Kind::Plain;
  }

  Cell of_number(JsonValue value, const Type& type, const FieldForm& form) {
    const Kind meaning = meaning_of_number(type, form);
    if (meaning == Kind::Plain) {
      return as_plain_json(value, type);
    }
    const std::optional<int64_t> count = number_in<int64_t>(value.text);
    if (!count) {
      fail(value.text, "is not a whole number of days or of a unit of time");
    }
    if (meaning == Kind::Year) {
      return cast(JsonValue::Kind::String, fmt::format("{:04}-01-01", *count), type);
    }
    if (meaning == Kind::Days) {
      if (*count == kPostgresInfiniteDay || *count == kPostgresNegativeInfiniteDay) {
        return cast(JsonValue::Kind::String,
                    *count == kPostgresInfiniteDay ? "infinity" : "-infinity", type);
      }
      if (*count < -kInfiniteDate || *count > kInfiniteDate) {
        fail(value.text, "is out of range as a number of days");
      }
      return of_time(TypeId::Date, Datum::of(static_cast<int32_t>(*count)), type);
    }
    if (*count == kPostgresInfinity || *count == kPostgresNegativeInfinity) {
      return of_instant(*count > 0 ? kInfiniteTimestamp : -kInfiniteTimestamp, type);
    }
    const int64_t micros = to_micros(*count, form, value.text);
    if (meaning == Kind::Instant && form.unit == 0) {
      question_unit(*count, micros);
    }
    if (meaning == Kind::Instant && type.id == TypeId::TimestampNs &&
        (form.unit > 0 ? form.unit : field_.unit) == 1) {
      return Datum::of(*count);
    }
    return meaning == Kind::Instant
               ? of_instant(micros, type)
               : of_time(TypeId::Interval, Datum::of(Interval{.micros = micros}), type);
  }

  /// The unit follows each column's precision. A wrong one gives a time near 1970, or far ahead.
  void question_unit(int64_t count, int64_t micros) {
    constexpr int64_t kNear = 100 * kMicrosPerDay;
    constexpr int64_t kFar = days_from_civil({10'000, 1, 1}) * kMicrosPerDay;
    constexpr int64_t kLeastCount = 100'000'000;
    const bool is_odd =
        (std::abs(micros) < kNear && std::abs(count) > kLeastCount) || std::abs(micros) > kFar;
    if (is_odd && std::exchange(field_.doubts_unit, false)) {
      field_.warn(fmt::format(
          "column \"{0}\": {1} is read as {2}, so timestamp_unit may not be this column's: "
          "Debezium sends timestamp(0) to timestamp(3) in 'ms'. Name its own with "
          "timestamp_unit.{0}",
          printable(field_.column.name), count,
          format_value(TypeId::Timestamp, Datum::of(micros))));
    }
  }

  Cell of_instant(int64_t micros, const Type& type) {
    // The first day that 64 bits reach into is no TIMESTAMP's, as the cast will say.
    const bool is_held = micros >= kEarliestTimestamp || !is_finite_timestamp(micros);
    if (type.is_timestamp() && is_held) {
      return Datum::of(micros);
    }
    return cast(JsonValue::Kind::String, format_value(TypeId::Timestamp, Datum::of(micros)), type);
  }

  Cell of_time(TypeId own_type, Datum value, const Type& type) {
    return type.id == own_type ? value
                               : cast(JsonValue::Kind::String, format_value(own_type, value), type);
  }

  int64_t to_micros(int64_t count, const FieldForm& form, std::string_view value) const {
    const std::optional<int64_t> unit = form.unit > 0 ? form.unit : field_.unit;
    if (!unit) {
      fail(value,
           "is a time, but no schema in the message gives its unit; name it, as in "
           "WITH (timestamp_unit = 'us'), or 's', 'ms' or 'ns'");
    }
    if (*unit == 1) {
      return floor_div(count, 1'000);
    }
    int64_t micros = 0;
    if (__builtin_mul_overflow(count, *unit / 1'000, &micros) || micros <= -kInfiniteTimestamp) {
      fail(value, "is out of range in its unit of time");
    }
    return micros;
  }

  FieldConverter& field_;
  CellPlace place_;
  JsonParts& json_;
  CellReader& cells_;
};

}  // namespace

Cell FieldConverter::convert(JsonValue value, const FieldForm& form, CellPlace place,
                             JsonParts& json, CellReader& cells) {
  return Conversion(*this, place, json, cells).of(value, column.type, form);
}

bool is_unavailable(JsonValue value) {
  static constexpr std::string_view kText = "__debezium_unavailable_value";
  static constexpr std::string_view kBase64 = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
  static constexpr std::string_view kHex =
      "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565";
  // An hstore is a map, or a string of its JSON.
  static constexpr std::string_view kHstore =
      R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})";
  if (value.kind != JsonValue::Kind::Array && value.kind != JsonValue::Kind::Object) {
    return value.kind == JsonValue::Kind::String && (value.text == kText || value.text == kBase64 ||
                                                     value.text == kHex || value.text == kHstore);
  }
  static const std::array<std::string, 5> kContainers = {
      fmt::format(R"(["{}"])", kText), fmt::format(R"(["{}"])", kBase64), std::string(kHstore),
      // The name-based UUID of the text, and its bytes as numbers.
      R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])", fmt::format("[{:d}]", fmt::join(kText, ","))};
  std::string compact(value.text);
  std::erase_if(compact, is_space);
  return std::ranges::contains(kContainers, compact);
}

}  // namespace tenon::io::debezium
