#include "connectors/formats/debezium/field_values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/binary.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/messages/messages.h"

namespace tenon::io::debezium {
namespace {

using Kind = FieldForm::Kind;

/// What stands for PostgreSQL's infinite timestamps, in every unit.
constexpr int64_t kPostgresInfinity = 9'223'372'036'825'200'000;
constexpr int64_t kPostgresNegativeInfinity = -9'223'372'036'832'400'000;
/// Far beyond any DECIMAL or DOUBLE. It bounds a conversion that takes quadratic time.
constexpr size_t kMostDecimalBytes = 1024;

std::optional<std::string> from_base64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (text.size() % 4 != 0) {
    return std::nullopt;
  }
  text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char c : text) {
    const size_t digit = kDigits.find(c);
    if (digit == std::string_view::npos) {
      return std::nullopt;
    }
    bits = (bits << 6) | digit;
    count += 6;
    if (count >= 8) {
      count -= 8;
      bytes += static_cast<char>(bits >> count);
    }
  }
  return bytes;
}

/// The text of a big-endian two's complement integer, divided by ten to the `scale`.
std::string decimal_text(std::string_view bytes, int scale) {
  const bool negative = static_cast<uint8_t>(bytes[0]) >= 0x80;
  // The digits of the magnitude, lowest first.
  std::string digits;
  const auto multiply_and_add = [&](int factor, int carry) {
    for (size_t i = 0; i < digits.size() || carry > 0; ++i) {
      digits.resize(std::max(digits.size(), i + 1), '0');
      carry += (digits[i] - '0') * factor;
      digits[i] = static_cast<char>('0' + (carry % 10));
      carry /= 10;
    }
  };
  for (const char byte : bytes) {
    multiply_and_add(256, static_cast<uint8_t>(negative ? ~byte : byte));
  }
  multiply_and_add(1, negative ? 1 : 0);

  if (scale < 0 && !digits.empty()) {
    digits.insert(0, -scale, '0');
  }
  digits.resize(std::max<size_t>(digits.size(), std::max(scale, 0) + 1), '0');
  if (scale > 0) {
    digits.insert(scale, 1, '.');
  }
  digits += negative ? "-" : "";
  std::ranges::reverse(digits);
  return digits;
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
  Conversion(const FieldConverter& field, JsonParts& json) : field_(field), json_(json) {}

  std::optional<std::string> of(std::string_view value, const Type& type, const FieldForm& form) {
    if (value == "null") {
      return std::nullopt;
    }
    switch (value[0]) {
      case '"':
        return of_string(value, type, form);
      case '{':
        return of_object(value, type, form);
      case '[':
        return of_array(value, type, form);
      default:
        return of_number(value, type, form);
    }
  }

 private:
  [[noreturn]] void fail(std::string_view value, std::string_view problem) const {
    throw BadMessage{fmt::format("column \"{}\": {} {}", printable(field_.column.name),
                                 excerpt(value), problem)};
  }

  std::optional<std::string> of_string(std::string_view value, const Type& type,
                                       const FieldForm& form) {
    const bool is_unknown = form.kind == Kind::Unknown;
    if (form.kind == Kind::Decimal) {
      return decimal(json_.text(value), form.scale);
    }
    if (type.id == TypeId::Decimal && is_unknown) {
      const std::string text = json_.text(value);
      return is_base64_decimal(text) ? std::optional(decimal(text, type.scale)) : std::nullopt;
    }
    if (type.id == TypeId::Blob && (is_unknown || form.kind == Kind::Bytes)) {
      const std::string text = json_.text(value);
      const std::optional<std::string> bytes = from_base64(text);
      if (!bytes) {
        fail(text, "is not base64");
      }
      return json_quoted(format_blob(*bytes));
    }
    return std::nullopt;
  }

  bool is_base64_decimal(std::string_view text) const {
    if (field_.base64_decimals) {
      return *field_.base64_decimals;
    }
    const bool is_base64 = !text.empty() && from_base64(text);
    if (is_base64 && number_in<double>(text)) {
      fail(text,
           "reads both as digits and as base64, and the message has no schema; say which, as in "
           "WITH (decimal_handling = 'precise') or 'string'");
    }
    return is_base64;
  }

  std::string decimal(std::string_view text, int scale) const {
    const std::optional<std::string> bytes = from_base64(text);
    if (!bytes || bytes->empty() || bytes->size() > kMostDecimalBytes) {
      fail(text, "is not a decimal in base64");
    }
    return decimal_text(*bytes, scale);
  }

  std::optional<std::string> of_object(std::string_view value, const Type& type,
                                       const FieldForm& form) {
    if (form.kind != Kind::VariableDecimal && !type.is_numeric()) {
      return std::nullopt;
    }
    const JsonMembers members = json_.members(value);
    const std::string_view unscaled = value_of(members, "value");
    if (unscaled.empty()) {
      return std::nullopt;
    }
    return decimal(json_.text(unscaled), read_scale(value_of(members, "scale")));
  }

  std::optional<std::string> of_array(std::string_view value, const Type& type,
                                      const FieldForm& form) {
    if (!type.nested || type.nested->kind != NestedType::Kind::List) {
      return std::nullopt;
    }
    const FieldForm element_form = form.element.empty() ? FieldForm() : form.element[0];
    std::vector<std::string> elements;
    for (const std::string_view element : json_.elements(value)) {
      elements.push_back(
          of(element, type.nested->children[0].type, element_form).value_or(std::string(element)));
    }
    return fmt::format("[{}]", fmt::join(elements, ","));
  }

  /// What a number counts: what the schema says, or else what the declared type suggests.
  static Kind meaning_of_number(const Type& type, const FieldForm& form) {
    const bool is_time =
        form.kind == Kind::Days || form.kind == Kind::Instant || form.kind == Kind::Duration;
    if (is_time && !type.is_numeric()) {
      return form.kind;
    }
    if (type.is_timestamp()) {
      return Kind::Instant;
    }
    if (type.id == TypeId::Interval) {
      return Kind::Duration;
    }
    return type.id == TypeId::Date ? Kind::Days : Kind::Plain;
  }

  std::optional<std::string> of_number(std::string_view value, const Type& type,
                                       const FieldForm& form) const {
    const Kind meaning = meaning_of_number(type, form);
    if (meaning == Kind::Plain) {
      return std::nullopt;
    }
    const std::optional<int64_t> count = number_in<int64_t>(value);
    if (!count) {
      fail(value, "is not a whole number of days or of a unit of time");
    }
    if (meaning == Kind::Days) {
      if (*count < -kInfiniteDate || *count > kInfiniteDate) {
        fail(value, "is out of range as a number of days");
      }
      return quoted(TypeId::Date, static_cast<int32_t>(*count));
    }
    if (*count == kPostgresInfinity || *count == kPostgresNegativeInfinity) {
      return *count > 0 ? R"("infinity")" : R"("-infinity")";
    }
    const int64_t micros = to_micros(*count, form, value);
    return meaning == Kind::Instant ? quoted(TypeId::Timestamp, micros)
                                    : quoted(TypeId::Interval, Interval{.micros = micros});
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

  template <typename T>
  static std::string quoted(TypeId type, T value) {
    return '"' + format_value(type, Datum::of(value)) + '"';
  }

  const FieldConverter& field_;
  JsonParts& json_;
};

}  // namespace

std::optional<std::string> FieldConverter::convert(std::string_view value, const FieldForm& form,
                                                   JsonParts& json) const {
  return Conversion(*this, json).of(value, column.type, form);
}

bool is_unavailable(std::string_view value) {
  static constexpr std::string_view kText = R"("__debezium_unavailable_value")";
  static constexpr std::string_view kBase64 = R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")";
  // An hstore is a string of JSON, or a map.
  static constexpr std::string_view kHstore =
      R"("{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}")";
  if (!value.starts_with('[') && !value.starts_with('{')) {
    return value == kText || value == kBase64 || value == kHstore;
  }
  static const std::array<std::string, 5> kContainers = {
      fmt::format("[{}]", kText), fmt::format("[{}]", kBase64), fmt::format("{{{0}:{0}}}", kText),
      // The name-based UUID of the text, and its bytes as numbers.
      R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])",
      fmt::format("[{:d}]", fmt::join(kText.substr(1, kText.size() - 2), ","))};
  std::string compact(value);
  std::erase_if(compact, is_space);
  return std::ranges::contains(kContainers, compact);
}

}  // namespace tenon::io::debezium
