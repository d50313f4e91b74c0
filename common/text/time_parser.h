#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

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

/// Takes `%d`, `%-d`, `%%` or another character from a pattern that is not at its end.
TimeDirective take_directive(Scanner& pattern);

/// Two digits stand for 1969 to 2068, as in POSIX and DuckDB.
constexpr int full_year(int year) {
  return year + (year < 69 ? 2000 : 1900);
}

/// Gathers the fields of one text. A `take` that fails may have moved the scanner.
class TimeParser {
 public:
  TimeParser(Scanner& in, TimeDialect dialect) : in_(in), is_sql_(dialect == TimeDialect::Sql) {}

  bool take(TimeDirective directive);
  /// The field of the directive with that letter.
  bool take_field(char letter);
  /// `H:MM[:SS[.ffffff]]`. The hours may pass 24.
  bool take_clock();

  int month() const { return month_; }
  /// Days since 1970, or nothing if there is no such day.
  std::optional<int32_t> date() const;
  /// Microseconds from midnight, or nothing for a time such as `13:00 PM`.
  std::optional<int64_t> clock() const;
  /// Microseconds east of UTC.
  int64_t offset() const { return offset_; }

 private:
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
  int64_t offset_ = 0;
};

// Short cuts for the text that programs write, which both dialects read alike. Each gives false
// for any other text.

/// `2026-01-31`.
bool read_iso_date(std::string_view text, int32_t& days);
/// `2026-01-31 12:00:00`, perhaps with `T` and up to six more digits, and `Z` or `+00`.
bool read_iso_timestamp(std::string_view text, int64_t& micros);

}  // namespace tenon
