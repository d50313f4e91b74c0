#include "connectors/formats/text/field_parser.h"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/binary.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "common/text/json_node.h"
#include "common/text/zone.h"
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
    const bool is_number = (number && !number->doubtful) || is_non_finite(text);
    return is_number && type.id != TypeId::Double ? TypeId::Double : TypeId::Varchar;
  }
  const auto moment = read_moment(text);
  if (type.is_moment() && moment && moment->orders != 0) {
    return moment->has_zone ? TypeId::TimestampTz : TypeId::Timestamp;
  }
  return TypeId::Varchar;
}

/// PostgreSQL's `\x6869`.
bool is_hex_blob(std::string_view text) {
  return eat(text, "\\x") && text.size() % 2 == 0 &&
         text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

/// The options that read three numbers, written as in `text`, in each of `orders`.
std::vector<std::string> date_formats(std::string_view text, DateOrders orders) {
  const size_t first_end = text.find_first_not_of("0123456789");
  const size_t year_begin = text.find(text[first_end], first_end + 1) + 1;
  const bool long_year = text.size() > year_begin + 2 && is_digit(text[year_begin + 2]);
  std::vector<std::string> formats;
  for (const auto& [order, pattern] : {std::pair{kDayFirst, "%d{0}%m{0}%{1}"},
                                       {kMonthFirst, "%m{0}%d{0}%{1}"},
                                       {kYearFirst, "%{1}{0}%m{0}%d"}}) {
    if ((orders & order) != 0) {
      formats.push_back(
          fmt::format("WITH (date_format = '{}')",
                      fmt::format(fmt::runtime(pattern), text[first_end], long_year ? 'Y' : 'y')));
    }
  }
  return formats;
}

}  // namespace

bool looks_like_null(std::string_view text) {
  constexpr std::array<std::string_view, 8> kWords = {"\\N",  "null", "na",  "n/a",
                                                      "#n/a", "none", "nil", "-"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return same_name(word, text); });
}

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
  if (type_.is_json()) {
    return is_utf8(text) ? parse_value(type_, text, arena) : std::nullopt;
  }
  if (type_.id == TypeId::Blob) {
    return parse_blob(text, arena);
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
    case TypeId::TimestampNs:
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
      by_comma && type_.is_integer() && !is_guessed() && by_point->integral && !is_whole(*by_comma);
  return !by_comma || by_comma->text == by_point->text || only_grouping_fits ? by_point
                                                                             : std::nullopt;
}

void FieldParser::warn_of_hearsay(std::string_view text, std::string_view reading,
                                  std::string_view option) const {
  const std::string& column = target_.columns[spelling_.column].name;
  target_.options.warnings->add("hearsay", column, [&] {
    return fmt::format(
        "{}: column \"{}\": {} is ambiguous, and is read as {} only because of other columns or "
        "files; settle it with the option {}",
        printable(target_.path), printable(column), excerpt(text), reading, option);
  });
}

std::optional<Number> FieldParser::number_by_hearsay(std::string_view text) const {
  const char mark = spelling_.hearsay.mark;
  std::optional<Number> number = mark != 0 ? read_number(text, mark) : std::nullopt;
  if (!number || spelling_.mark >= DecimalMark::Point ||
      (number->integral && !spelling_.hearsay.may_group)) {
    return std::nullopt;
  }
  warn_of_hearsay(text, number->text, "decimal = '.' or decimal = ','");
  return number;
}

std::optional<Datum> FieldParser::parse_blob(std::string_view text, Arena& arena) const {
  if (target_.options.hex_blobs == true) {
    if (!is_hex_blob(text)) {
      return std::nullopt;
    }
    return Datum::of_bytes(parse_hex(text.substr(2), arena).value());
  }
  const std::optional<Datum> value = parse_value(type_, text, arena);
  constexpr size_t kOneByte = 4;
  if (!value || target_.options.hex_blobs || text.size() <= kOneByte || !is_hex_blob(text)) {
    return value;
  }
  // tenon and DuckDB too write `\x0012`, for a zero and two digits, but never `\x6869`.
  if (format_value(type_, *value) != text) {
    return std::nullopt;
  }
  target_.options.warnings->add("hex", target_.path, [&] {
    return fmt::format(
        "{}: the BLOB {} is read as one byte and then letters; if it is all hex digits, say "
        "WITH (blob_format = 'hex'), and else 'escaped'",
        printable(target_.path), excerpt(text));
  });
  return value;
}

std::optional<Datum> FieldParser::parse_number(std::string_view text, Arena& arena) const {
  const std::optional<Number> number =
      spelled_number(text).or_else([&] { return number_by_hearsay(text); });
  if (!number) {
    // The cast knows more forms, such as 0x1f and 1_000.
    const bool castable =
        is_guessed() ? is_non_finite(text) : text.find_first_of(".,") == std::string_view::npos;
    return castable ? parse_value(type_, text, arena) : std::nullopt;
  }
  if (is_guessed() && (number->doubtful || (type_.is_integer() && !number->integral))) {
    return std::nullopt;
  }
  if (type_.is_integer() && !is_whole(*number)) {
    return std::nullopt;
  }
  if (is_guessed() && type_.is_floating() && number->integral &&
      !is_exact_as_double(std::stoll(number->text))) {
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
    const bool castable = !is_guessed() && (year_digits == 0 || year_digits >= 4);
    return castable ? parse_value(type_, text, arena) : std::nullopt;
  }
  std::optional<int32_t> day = moment->day(spelling_.orders);
  if (!day) {
    day = moment->day(spelling_.orders & spelling_.hearsay.orders);
    if (day) {
      warn_of_hearsay(text, format_value(TypeId::Date, Datum::of(*day)), "date_format");
    }
  }
  if (!day || (is_guessed() && type_.id == TypeId::Date && moment->has_time)) {
    return std::nullopt;
  }
  return type_.id == TypeId::Date ? Datum::of(*day) : timestamp_of(*day, *moment, text);
}

std::optional<Datum> FieldParser::timestamp_of(int32_t day, const Moment& moment,
                                               std::string_view text) const {
  const int64_t micros = (day * kMicrosPerDay) + moment.micros;
  if (type_.id == TypeId::TimestampNs) {
    return checked_nanos(micros, moment.nanos).transform(Datum::of<int64_t>);
  }
  if (moment.nanos != 0 && is_guessed()) {
    target_.options.warnings->add("cut digits", target_.path, [&] {
      return fmt::format(
          "{}: {} is cut to microseconds, by the type that its column was inferred to have; to "
          "keep its digits, declare it TIMESTAMP_NS",
          printable(target_.path), excerpt(text));
    });
  }
  const bool is_local = type_.zone != nullptr && !moment.has_zone;
  return Datum::of(is_local ? static_cast<int64_t>(type_.zone->instant_of(micros)) : micros);
}

std::optional<Datum> FieldParser::parse_boolean(std::string_view text) const {
  std::optional<bool> value = read_boolean_word(text);
  if (!value && !is_guessed()) {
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
    if (looks_like_null(trimmed(text))) {
      problem += fmt::format("; if it means NULL, say WITH (null = '{}')", trimmed(text));
    } else if (is_guessed()) {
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
  if (type_.id == TypeId::Blob && !target_.options.hex_blobs && is_hex_blob(text)) {
    return "is ambiguous; if it is hex digits, as PostgreSQL writes them, say "
           "WITH (blob_format = 'hex'), and else 'escaped'";
  }
  if (type_.id == TypeId::Json) {
    std::shared_ptr<void> holder;
    return fmt::format("is {}", parse_json(text, holder).error_or("not JSON"));
  }
  if (type_.is_moment()) {
    return moment_problem(text);
  }
  return type_.is_numeric() ? number_problem(text) : "";
}

std::string FieldParser::number_problem(std::string_view text) const {
  const std::optional<Number> by_point = read_number(text, '.');
  const std::optional<Number> by_comma = read_number(text, ',');
  if (const std::optional<Number> number = spelled_number(text)) {
    const bool may_be_grouped = type_.is_integer() && !is_whole(*number) && by_comma &&
                                by_comma->integral && spelling_.mark < DecimalMark::Point;
    return may_be_grouped ? fmt::format(
                                "is not a valid {}; if its point sets off thousands, say "
                                "WITH (decimal = ',')",
                                type_.name())
                          : "";
  }
  if (by_point && by_comma) {
    return "is ambiguous, since its mark may set off decimals or thousands; name the decimal "
           "mark: WITH (decimal = '.') or WITH (decimal = ',')";
  }
  if (!by_point && !by_comma) {
    return {};
  }
  return fmt::format(
      "is not a valid {} with the decimal mark '{}'; if the file has the other, say "
      "WITH (decimal = '{}')",
      type_.name(), by_point ? ',' : '.', by_point ? '.' : ',');
}

std::string FieldParser::moment_problem(std::string_view text) const {
  const std::optional<Moment> moment = read_moment(text);
  if (!moment || moment->orders == 0 || !moment->order_is_open) {
    return {};
  }
  if (has_pattern()) {
    return "does not fit the date_format or timestamp_format that was given";
  }
  if (moment->day(spelling_.orders)) {
    return {};
  }
  const DateOrders open = moment->orders & spelling_.orders;
  return fmt::format("{}; name the order: {}",
                     open != 0 ? "is ambiguous, since its numbers may stand in several orders"
                               : "has its day and month in another order than earlier rows",
                     fmt::join(date_formats(text, open != 0 ? open : moment->orders), " or "));
}

std::string FieldParser::declaration_for(std::string_view text, size_t column) const {
  std::string list;
  for (size_t i = 0; i < target_.columns.size(); ++i) {
    const auto& [name, type] = target_.columns[i];
    const Type wanted = map_leaves(i == column ? widened(type, text) : type, [](const Type& part) {
      return part.id == TypeId::LooseJson ? TypeId::Varchar : part;
    });
    list += fmt::format("{}{} {}", i > 0 ? ", " : "", sql_name(name), printable(wanted.name()));
  }
  return fmt::format("CREATE {} {} ({})", target_.live ? "STREAM" : "TABLE",
                     sql_name(target_.relation), list);
}

}  // namespace tenon::io
