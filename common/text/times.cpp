#include "common/text/times.h"

#include <algorithm>

#include "common/text/calendar.h"
#include "common/text/numbers.h"
#include "common/text/time_parser.h"

namespace tenon {
namespace {

/// `infinity` or `epoch`, which must end the text.
std::optional<int32_t> take_named_date(Scanner& in, bool negative) {
  std::optional<int32_t> days;
  if (in.take_word("infinity") || in.take_word("inf")) {
    days = negative ? -kInfiniteDate : kInfiniteDate;
  } else if (in.take_word("epoch")) {
    days = 0;
  }
  return in.only_spaces_left() ? days : std::nullopt;
}

[[gnu::always_inline]] inline std::optional<int32_t> take_date(Scanner& in) {
  in.skip_spaces();
  const bool negative = in.take('-');
  if (!is_digit(in.peek())) {
    return take_named_date(in, negative);
  }
  int64_t year = 0;
  for (; is_digit(in.peek()) && year < kInfiniteDate; in.skip()) {
    year = (year * 10) + (in.peek() - '0');
  }
  const char separator = in.peek();
  if (separator != '-' && separator != '/' && separator != ' ' && separator != '\\') {
    return std::nullopt;
  }
  in.skip();
  const std::optional<int> month = in.take_number(1, 2);
  const std::optional<int> day = month && in.take(separator) ? in.take_number(1, 2) : std::nullopt;
  if (!day) {
    return std::nullopt;
  }
  if (in.peek(1) == '(' && in.take_word(" (bc)")) {
    if (negative || year == 0) {
      return std::nullopt;
    }
    year = 1 - year;
  }
  return is_digit(in.peek()) ? std::nullopt : checked_date(negative ? -year : year, *month, *day);
}

/// Whatever names a zone after the time.
bool take_zone(Scanner& in, TimeParser& parser, bool zoned) {
  if (in.done() || in.take('Z')) {
    return true;
  }
  if (!in.take(' ')) {
    return parser.take_field('z');
  }
  if (!in.take_word("utc") && zoned && !in.take_word("gmt")) {
    in.take_word("etc/utc");
  }
  return true;
}

std::optional<int64_t> parse_instant(std::string_view text, bool zoned) {
  if (int64_t micros = 0; read_iso_timestamp(text, micros)) {
    return micros;
  }
  Scanner in(text);
  const std::optional<int32_t> days = take_date(in);
  if (!days) {
    return std::nullopt;
  }
  if (!is_finite_date(*days)) {
    return *days > 0 ? kInfiniteTimestamp : -kInfiniteTimestamp;
  }
  if (in.done()) {
    return checked_timestamp(*days, 0);
  }
  in.take('T');
  in.skip_spaces();
  TimeParser parser(in, TimeDialect::Sql);
  const std::optional<int64_t> clock = parser.take_clock() ? parser.clock() : std::nullopt;
  if (!clock || *clock > kMicrosPerDay || !take_zone(in, parser, zoned) || !in.only_spaces_left()) {
    return std::nullopt;
  }
  return checked_timestamp(*days, *clock - (zoned ? parser.offset() : 0));
}

char* format_pair(uint32_t value, char* out) {
  out[0] = static_cast<char>('0' + (value / 10));
  out[1] = static_cast<char>('0' + (value % 10));
  return out + 2;
}

char* format_infinity(bool positive, char* out) {
  return std::ranges::copy(std::string_view(positive ? "infinity" : "-infinity"), out).out;
}

}  // namespace

std::optional<int32_t> parse_date(std::string_view text) {
  Scanner in(text);
  return take_date(in);
}

std::optional<int64_t> parse_timestamp(std::string_view text) {
  return parse_instant(text, false);
}

std::optional<int64_t> parse_timestamptz(std::string_view text) {
  return parse_instant(text, true);
}

char* format_date(int32_t days, char* out) {
  if (!is_finite_date(days)) {
    return format_infinity(days > 0, out);
  }
  const CivilDate date = civil_from_days(days);
  const auto year = static_cast<uint32_t>(date.year > 0 ? date.year : 1 - date.year);
  out = year < 10'000 ? format_pair(year / 100, out) : format_unsigned(year / 100, out);
  out = format_pair(year % 100, out);
  *out++ = '-';
  out = format_pair(date.month, out);
  *out++ = '-';
  out = format_pair(date.day, out);
  return date.year > 0 ? out : std::copy_n(" (BC)", 5, out);
}

char* format_clock(uint64_t micros, char* out) {
  const uint64_t hours = micros / kMicrosPerHour;
  const auto seconds = static_cast<uint32_t>(micros % kMicrosPerHour / kMicrosPerSecond);
  const auto fraction = static_cast<uint32_t>(micros % kMicrosPerSecond);
  out = hours < 100 ? format_pair(hours, out) : format_unsigned(hours, out);
  *out++ = ':';
  out = format_pair(seconds / 60, out);
  *out++ = ':';
  out = format_pair(seconds % 60, out);
  if (fraction != 0) {
    *out++ = '.';
    out = format_pair(fraction / 10'000, out);
    out = format_pair(fraction / 100 % 100, out);
    out = format_pair(fraction % 100, out);
    while (out[-1] == '0') {
      --out;
    }
  }
  return out;
}

char* format_timestamp(int64_t micros, char* out) {
  if (!is_finite_timestamp(micros)) {
    return format_infinity(micros > 0, out);
  }
  out = format_date(static_cast<int32_t>(floor_div(micros, kMicrosPerDay)), out);
  *out++ = ' ';
  return format_clock(floor_mod(micros, kMicrosPerDay), out);
}

char* format_timestamptz(int64_t micros, char* out) {
  out = format_timestamp(micros, out);
  return is_finite_timestamp(micros) ? std::copy_n("+00", 3, out) : out;
}

}  // namespace tenon
