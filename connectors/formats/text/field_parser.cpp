#include "connectors/formats/text/field_parser.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/names.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/nested_text.h"

namespace tenon::io {
namespace {

std::string sql_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : printable(name)) {
    quoted.append(c == '"' ? 2 : 1, c);
  }
  const auto is_simple = [](char c) { return c == '_' || std::isalnum(static_cast<uint8_t>(c)); };
  const bool simple = !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_simple);
  return simple ? std::string(name) : quoted + '"';
}

/// The narrowest type that holds `text` as well as the values of `type`.
Type widened(const Type& type, std::string_view text) {
  if (type.is_numeric()) {
    auto number = read_number(text, '.');
    number = number ? number : read_number(text, ',');
    return (number && !number->doubtful) || is_non_finite(text) ? TypeId::Double : TypeId::Varchar;
  }
  const auto moment = read_moment(text);
  if ((type.id == TypeId::Date || type.is_timestamp()) && moment && moment->orders != 0) {
    return moment->has_zone ? TypeId::TimestampTz : TypeId::Timestamp;
  }
  return TypeId::Varchar;
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 80;
  size_t size = std::min(text.size(), kLongest);
  while (size > kLongest - 4 && size < text.size() && (text[size] & 0xc0) == 0x80) {
    --size;
  }
  return fmt::format("'{}{}'", printable(text.substr(0, size)), size < text.size() ? "..." : "");
}

std::string bad_op_complaint(const Target& target, std::string_view text) {
  return fmt::format("column \"{}\": {} is not an op: write +I, -U, +U or -D",
                     printable(target.options.op_column), excerpt(text));
}

std::optional<Datum> FieldParser::parse(std::string_view text, Arena& arena) const {
  if (type_.id == TypeId::Varchar) {
    return is_utf8(text) ? std::optional(Datum::of_bytes(text)) : std::nullopt;
  }
  if (type_.id == TypeId::Blob) {
    return parse_value(type_, text, arena);
  }
  text = trimmed(text);
  if (type_.is_numeric()) {
    return parse_number(text, arena);
  }
  switch (type_.id) {
    case TypeId::Boolean:
      return parse_boolean(text);
    case TypeId::Date:
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return parse_moment(text, arena);
    case TypeId::Nested:
      return parse_nested_text(*type_.nested, text, target_, arena);
    default:
      return parse_value(type_, text, arena);
  }
}

std::optional<char> FieldParser::plain_mark() const {
  if (spelling_.mark == DecimalMark::Unknown) {
    return std::nullopt;
  }
  return spelling_.mark == DecimalMark::Comma ? ',' : '.';
}

std::optional<Number> FieldParser::spelled_number(std::string_view text) const {
  if (spelling_.mark >= DecimalMark::Point ||
      (spelling_.mark == DecimalMark::LikelyPoint && !text.contains(','))) {
    return read_number(text, *plain_mark());
  }
  auto by_point = read_number(text, '.');
  auto by_comma = read_number(text, ',');
  if (!by_point) {
    // Earlier values of the column may have been read with a point.
    return spelling_.mark == DecimalMark::Unknown ? by_comma : std::nullopt;
  }
  const bool only_grouping_fits =
      by_comma && type_.is_integer() && by_point->integral && !is_whole(*by_comma);
  return !by_comma || by_comma->text == by_point->text || only_grouping_fits ? by_point
                                                                             : std::nullopt;
}

std::optional<Datum> FieldParser::parse_number(std::string_view text, Arena& arena) const {
  const std::optional<Number> number = spelled_number(text);
  if (!number) {
    // The cast knows more forms, such as 0x1f and 1_000.
    const bool castable =
        target_.inferred ? is_non_finite(text) : text.find_first_of(".,") == std::string_view::npos;
    return castable ? parse_value(type_, text, arena) : std::nullopt;
  }
  if (target_.inferred && (number->doubtful || (type_.is_integer() && !number->integral))) {
    return std::nullopt;
  }
  if (type_.is_integer() && !is_whole(*number)) {
    return std::nullopt;
  }
  return parse_value(type_, number->text, arena);
}

std::optional<Datum> FieldParser::parse_moment(std::string_view text, Arena& arena) const {
  std::optional<Moment> moment = read_patterned_moment(text, target_.options);
  if (!moment) {
    moment = read_moment(text);
    if (moment && has_pattern() && moment->order_is_open) {
      return std::nullopt;
    }
  }
  if (!moment) {
    // The cast knows the infinities and remote years, but would take `01/02/03` for the year 1.
    const size_t year_digits = std::ranges::find_if_not(text, is_digit) - text.begin();
    const bool castable = !target_.inferred && (year_digits == 0 || year_digits >= 4);
    return castable ? parse_value(type_, text, arena) : std::nullopt;
  }
  const std::optional<int32_t> day = moment->day(spelling_.orders);
  if (!day || (target_.inferred && type_.id == TypeId::Date && moment->has_time)) {
    return std::nullopt;
  }
  return type_.id == TypeId::Date ? Datum::of(*day)
                                  : Datum::of((*day * kMicrosPerDay) + moment->micros);
}

std::optional<Datum> FieldParser::parse_boolean(std::string_view text) const {
  std::optional<bool> value = read_boolean_word(text);
  if (!value && !target_.inferred) {
    if (text == "1" || same_name(text, "y") || same_name(text, "on")) {
      value = true;
    } else if (text == "0" || same_name(text, "n") || same_name(text, "off")) {
      value = false;
    }
  }
  return value ? std::optional(Datum::of<uint8_t>(*value ? 1 : 0)) : std::nullopt;
}

std::string FieldParser::complaint(std::string_view text, size_t column) const {
  std::string problem = spelling_problem(trimmed(text));
  if (problem.empty()) {
    problem = fmt::format("is not a valid {}", printable(type_.name()));
    if (target_.inferred) {
      problem += ", the type inferred from earlier rows; declare the columns: " +
                 declaration_for(trimmed(text), column);
    }
  }
  return fmt::format("column \"{}\": {} {}", printable(target_.columns[column].name), excerpt(text),
                     problem);
}

std::string FieldParser::spelling_problem(std::string_view text) const {
  if (!is_utf8(text)) {
    return "is not valid UTF-8; if the file has another encoding, name it, as in "
           "WITH (encoding = 'windows-1252')";
  }
  if (type_.is_numeric() && !spelled_number(text)) {
    const bool by_point = read_number(text, '.').has_value();
    const bool by_comma = read_number(text, ',').has_value();
    if (by_point && by_comma) {
      return "is ambiguous, since its mark may set off decimals or thousands; name the decimal "
             "mark: WITH (decimal = '.') or WITH (decimal = ',')";
    }
    if (by_point || by_comma) {
      return fmt::format(
          "is not a valid {} with the decimal mark '{}'; if the file has the "
          "other, say WITH (decimal = '{}')",
          type_.name(), by_point ? ',' : '.', by_point ? '.' : ',');
    }
  }
  const bool temporal = type_.id == TypeId::Date || type_.is_timestamp();
  const auto moment = temporal ? read_moment(text) : std::nullopt;
  if (!moment || moment->orders == 0 || !moment->order_is_open) {
    return {};
  }
  if (has_pattern()) {
    return "does not fit the date_format or timestamp_format that was given";
  }
  if (moment->day(spelling_.orders)) {
    return {};
  }
  const size_t first_end = text.find_first_not_of("0123456789");
  const size_t year_begin = text.find(text[first_end], first_end + 1) + 1;
  const bool long_year = text.size() > year_begin + 2 && is_digit(text[year_begin + 2]);
  return fmt::format(
      "{0}; name the order: WITH (date_format = '%d{1}%m{1}%{2}') or "
      "WITH (date_format = '%m{1}%d{1}%{2}')",
      (moment->orders & spelling_.orders) != 0
          ? "is ambiguous, since either the day or the month may stand first"
          : "has its day and month in another order than earlier rows",
      text[first_end], long_year ? 'Y' : 'y');
}

std::string FieldParser::declaration_for(std::string_view text, size_t column) const {
  std::string list;
  for (size_t i = 0; i < target_.columns.size(); ++i) {
    const auto& [name, type] = target_.columns[i];
    list += fmt::format("{}{} {}", i > 0 ? ", " : "", sql_name(name),
                        printable((i == column ? widened(type, text) : type).name()));
  }
  return fmt::format("CREATE {} {} ({})", target_.live ? "STREAM" : "TABLE",
                     sql_name(target_.relation), list);
}

}  // namespace tenon::io
