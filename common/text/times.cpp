#include "common/text/times.h"

#include <algorithm>

#include "common/names.h"
#include "common/text/calendar.h"
#include "common/text/numbers.h"
#include "common/text/time_parser.h"
#include "common/text/zone.h"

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

/// What the text of a timestamp says.
struct WrittenInstant {
  /// As the clock shows it.
  int64_t micros = 0;
  int nanos = 0;
  std::optional<int64_t> offset;
  std::string_view zone;
};

/// Whatever names a zone after the time.
bool take_zone(Scanner& in, TimeParser& parser, WrittenInstant& written) {
  if (in.take(' ')) {
    written.zone = in.take_while([](char c) { return !is_space(c); });
  } else if (in.take('Z') || (!in.done() && parser.take_field('z'))) {
    written.offset = parser.offset();
  } else {
    return in.done() && !parser.has_zone();
  }
  return in.only_spaces_left();
}

std::optional<WrittenInstant> read_instant(std::string_view text) {
  Scanner in(text);
  const std::optional<int32_t> days = take_date(in);
  if (days && !is_finite_date(*days)) {
    return WrittenInstant{*days > 0 ? kInfiniteTimestamp : -kInfiniteTimestamp};
  }
  WrittenInstant written;
  if (days == 0 && std::ranges::none_of(text, is_digit)) {
    return WrittenInstant{.offset = 0};  // The epoch is one instant in every zone.
  }
  std::optional<int64_t> clock = 0;
  if (days && !in.done()) {
    in.take('T');
    in.skip_spaces();
    TimeParser parser(in, TimeDialect::Sql);
    clock = parser.take_clock() && take_zone(in, parser, written) ? parser.clock() : std::nullopt;
    written.nanos = parser.nanos();
  }
  const std::optional<int64_t> micros =
      days && clock && *clock <= kMicrosPerDay ? checked_timestamp(*days, *clock) : std::nullopt;
  written.micros = micros.value_or(0);
  return micros ? std::optional(written) : std::nullopt;
}

/// For the types that take no name of a zone but UTC.
std::optional<WrittenInstant> read_unzoned(std::string_view text) {
  const std::optional<WrittenInstant> written = read_instant(text);
  return written && (written->zone.empty() || same_name(written->zone, "utc")) ? written
                                                                               : std::nullopt;
}

std::optional<int64_t> instant_in(const WrittenInstant& written, const Zone* zone) {
  if (!is_finite_timestamp(written.micros)) {
    return written.micros;
  }
  const Int128 instant = zone != nullptr && !written.offset
                             ? zone->instant_of(written.micros)
                             : Int128{written.micros} - written.offset.value_or(0);
  const bool fits = instant >= kEarliestTimestamp && instant < kInfiniteTimestamp;
  return fits ? std::optional(static_cast<int64_t>(instant)) : std::nullopt;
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
  if (int64_t micros = 0; read_iso_timestamp(text, micros)) {
    return micros;
  }
  return read_unzoned(text).transform([](const WrittenInstant& written) { return written.micros; });
}

std::optional<int64_t> parse_timestamptz(std::string_view text, const Zone* zone) {
  if (int64_t micros = 0; zone == nullptr && read_iso_timestamp(text, micros)) {
    return micros;
  }
  const std::optional<WrittenInstant> written = read_instant(text);
  if (!written || written->zone.empty()) {
    return written ? instant_in(*written, zone) : std::nullopt;
  }
  const Zone* const named = Zone::find(written->zone);
  return named != nullptr ? instant_in(*written, named) : std::nullopt;
}

std::optional<int64_t> parse_timestamp_ns(std::string_view text) {
  const std::optional<WrittenInstant> written = read_unzoned(text);
  const std::optional<int64_t> micros = written ? instant_in(*written, nullptr) : std::nullopt;
  return micros ? checked_nanos(*micros, written->nanos) : std::nullopt;
}

std::optional<int64_t> parse_time(std::string_view text) {
  Scanner in(text);
  in.skip_spaces();
  TimeParser parser(in, TimeDialect::Sql);
  if (parser.take_clock()) {
    return parser.clock() <= kMicrosPerDay ? parser.clock() : std::nullopt;
  }
  const std::optional<int64_t> micros = parse_timestamp(text);
  if (!micros || !is_finite_timestamp(*micros)) {
    return std::nullopt;
  }
  return floor_mod(*micros, kMicrosPerDay);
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

char* format_offset(int64_t offset, char* out) {
  const auto minutes = static_cast<uint32_t>(std::abs(offset) / kMicrosPerMinute);
  *out++ = offset < 0 ? '-' : '+';
  out = format_pair(minutes / 60, out);
  if (minutes % 60 != 0) {
    *out++ = ':';
    out = format_pair(minutes % 60, out);
  }
  return out;
}

char* format_timestamptz(int64_t micros, const Zone* zone, char* out) {
  if (!is_finite_timestamp(micros)) {
    return format_infinity(micros > 0, out);
  }
  const int64_t offset = zone != nullptr ? zone->offset_at(micros) : 0;
  const int64_t time = floor_mod(micros, kMicrosPerDay) + offset;
  const int64_t days = floor_div(micros, kMicrosPerDay) + floor_div(time, kMicrosPerDay);
  out = format_date(static_cast<int32_t>(days), out);
  *out++ = ' ';
  return format_offset(offset, format_clock(floor_mod(time, kMicrosPerDay), out));
}

char* format_timestamp_ns(int64_t nanos, char* out) {
  constexpr int64_t kNanosPerSecond = 1000 * kMicrosPerSecond;
  if (!is_finite_timestamp(nanos)) {
    return format_infinity(nanos > 0, out);
  }
  out = format_timestamp(floor_div(nanos, kNanosPerSecond) * kMicrosPerSecond, out);
  if (const int64_t fraction = floor_mod(nanos, kNanosPerSecond); fraction != 0) {
    *out++ = '.';
    out = format_padded(fraction, 9, out);
    while (out[-1] == '0') {
      --out;
    }
  }
  return out;
}

}  // namespace tenon
