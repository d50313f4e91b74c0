#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "common/text/calendar.h"
#include "common/text/scanner.h"

/// The one parser of dates and times. Casts (times.h), strptime and the readers of files
/// (moments.h) say only which fields follow one another.
namespace tenon {

enum class TimeDialect : uint8_t {
  /// Takes exactly what DuckDB takes.
  Sql,
  /// Takes more of what people write, but no field with too few digits, since it infers types.
  File,
};

/// A `%` and its letter, or one character of literal text.
struct TimeDirective {
  char letter = '\0';
  bool literal = false;
  bool padded = true;
};

/// Takes `%d`, `%-d`, `%%` or another character from a pattern that is not at its end. A letter
/// that is missing comes as NUL.
[[gnu::always_inline]] inline TimeDirective take_directive(Scanner& pattern) {
  const char first = pattern.peek();
  if (first != '%' || pattern.peek(1) == '%') {
    pattern.skip(first == '%' ? 2 : 1);
    return {.letter = first, .literal = true};
  }
  TimeDirective directive{.letter = pattern.peek(1)};
  if (directive.letter == '-') [[unlikely]] {
    directive = {.letter = pattern.peek(2), .padded = false};
    pattern.skip();
  }
  pattern.skip(std::min<size_t>(2, pattern.rest().size()));
  return directive;
}

/// Two digits stand for 1969 to 2068, as in POSIX and DuckDB.
constexpr int full_year(int year) {
  return year + (year < 69 ? 2000 : 1900);
}

constexpr int64_t clock_micros(int hour, int minute, int second) {
  return (hour * kMicrosPerHour) + (minute * kMicrosPerMinute) + (second * kMicrosPerSecond);
}

/// Gathers the fields of one text. A `take` that fails may have moved the scanner.
class TimeParser {
 public:
  TimeParser(Scanner& in, TimeDialect dialect) : in_(in), is_sql_(dialect == TimeDialect::Sql) {}

  bool take_all(std::span<const TimeDirective> directives);
  /// The same for the directives of a pattern. A `%` at its end stands for itself.
  bool take_pattern(std::string_view pattern);
  /// The field of the directive with that letter.
  bool take_field(char letter);
  /// `H:MM[:SS[.ffffff]]`. The hours may pass 24.
  bool take_clock();

  int month() const { return month_; }
  bool has_hour() const { return has_hour_; }
  bool has_zone() const { return has_zone_; }

  /// Days since 1970, or nothing if there is no such day.
  std::optional<int32_t> date() const {
    if (!is_real_day(year_, month_, day_)) {
      return std::nullopt;
    }
    return static_cast<int32_t>(days_from_civil(
        day_of_year_ != 0 ? CivilDate{year_, 1, day_of_year_} : CivilDate{year_, month_, day_}));
  }

  /// Microseconds from midnight, or nothing for a time such as `13:00 PM`.
  std::optional<int64_t> clock() const {
    if (half_ != 0 ? hour_ > 12 : !is_sql_ && hour_ > 23) {
      return std::nullopt;
    }
    const int hour = half_ == 0 ? hour_ : (hour_ % 12) + (12 * (half_ - 1));
    return clock_micros(hour, minute_, second_) + micros_;
  }

  /// What the fraction has past its microseconds.
  int nanos() const { return nanos_; }

  /// Microseconds east of UTC.
  int64_t offset() const { return offset_; }

 private:
  bool take(TimeDirective directive);
  bool take_literal(char wanted);
  bool take_number(int& field, size_t fewest, size_t most);
  bool take_between(int& field, size_t digits, int least, int most);
  bool take_sixtieths(int& field);
  bool take_fraction(size_t most_digits);
  bool take_name(int& field, std::span<const std::string_view> names, bool in_full);
  bool take_zone();
  bool take_offset();

  Scanner& in_;
  bool is_sql_;
  bool after_space_ = true;
  bool has_hour_ = false;
  bool has_zone_ = false;
  int year_ = 1900;
  int month_ = 1;
  int day_ = 1;
  int day_of_year_ = 0;
  int hour_ = 0;
  /// 1 for AM, 2 for PM.
  int half_ = 0;
  int minute_ = 0;
  int second_ = 0;
  int micros_ = 0;
  int nanos_ = 0;
  int64_t offset_ = 0;
};

// Short cuts for the text that programs write, which both dialects read alike. Each gives false
// for any other text.

/// `2026-01-31`.
bool read_iso_date(std::string_view text, int32_t& days);
/// `2026-01-31 12:00:00`, perhaps with `T` and up to six more digits, and `Z` or `+00`.
bool read_iso_timestamp(std::string_view text, int64_t& micros);
/// The same with up to nine digits after the point.
bool read_iso_timestamp_ns(std::string_view text, int64_t& nanos);

}  // namespace tenon
