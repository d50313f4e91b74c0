#include "common/text/time_parser.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tenon {
namespace {

constexpr std::array<std::string_view, 2> kHalves = {"AM", "PM"};
constexpr size_t kAllDigits = std::string_view::npos;

/// Sets `bad` rather than branch.
[[gnu::always_inline]] inline int digit_value(char c, bool& bad) {
  const auto digit = static_cast<uint8_t>(c - '0');
  bad |= digit > 9;
  return digit;
}

[[gnu::always_inline]] inline int two_digits(const char* text, bool& bad) {
  return (digit_value(text[0], bad) * 10) + digit_value(text[1], bad);
}

}  // namespace

// These two run for each value of a column, where calls would cost more than the fields do.
[[gnu::flatten]] bool TimeParser::take_all(std::span<const TimeDirective> directives) {
  return std::ranges::all_of(directives, [this](TimeDirective one) { return take(one); });
}

[[gnu::flatten]] bool TimeParser::take_pattern(std::string_view pattern) {
  for (Scanner rest(pattern); !rest.done();) {
    if (!take(take_directive(rest))) {
      return false;
    }
  }
  return true;
}

bool TimeParser::take(TimeDirective directive) {
  return directive.literal ? take_literal(directive.letter) : take_field(directive.letter);
}

bool TimeParser::take_field(char letter) {
  after_space_ = false;
  int weekday = 0;
  switch (letter) {
    case 'Y':
      return take_number(year_, is_sql_ ? 1 : 4, 4);
    case 'y': {
      const bool found = take_number(year_, is_sql_ ? 1 : 2, 2);
      year_ = full_year(year_);
      return found;
    }
    case 'm':
      return take_between(month_, 2, 1, 12);
    case 'b':
    case 'h':
    case 'B':
      return take_name(month_, kMonthNames, letter == 'B');
    case 'd':
      return take_between(day_, 2, 1, 31);
    case 'j':
      return take_between(day_of_year_, 3, 1, 366);
    case 'a':
    case 'A':
      return take_name(weekday, kDayNames, letter == 'A');
    case 'H':
    case 'I':
      has_hour_ = true;
      return is_sql_ && letter == 'I' ? take_between(hour_, 2, 1, 12)
                                      : take_between(hour_, 2, 0, 23);
    case 'p':
      return take_name(half_, kHalves, true);
    case 'M':
      return take_between(minute_, 2, 0, 59);
    case 'S':
      return take_between(second_, 2, 0, 59);
    case 'g':
      return take_fraction(is_sql_ ? 3 : kAllDigits);
    case 'f':
      return take_fraction(is_sql_ ? 6 : kAllDigits);
    case 'n':
      return take_fraction(9);
    case 'z':
      has_zone_ = true;
      return take_zone();
    default:
      // `%-%`, or a `%` that ends a file's pattern.
      return in_.take('%');
  }
}

[[gnu::flatten]] bool TimeParser::take_clock() {
  if (!take_number(hour_, 1, is_sql_ ? 9 : 2) || !take_sixtieths(minute_)) {
    return false;
  }
  // DuckDB needs the seconds unless the text ends.
  if (is_sql_ ? in_.done() : in_.peek() != ':') {
    return true;
  }
  if (!take_sixtieths(second_)) {
    return false;
  }
  const bool has_mark = in_.take('.') || (!is_sql_ && in_.take(','));
  return !has_mark || take_fraction(kAllDigits) || is_sql_;
}

/// In SQL, any run of spaces matches any other.
bool TimeParser::take_literal(char wanted) {
  if (is_sql_ && is_space(wanted)) {
    const bool follows_space = std::exchange(after_space_, true);
    return !in_.take_while(is_space).empty() || follows_space;
  }
  if (!in_.rest().starts_with(wanted)) {
    return false;
  }
  after_space_ = false;
  in_.skip();
  return true;
}

bool TimeParser::take_number(int& field, size_t fewest, size_t most) {
  const DigitRun digits = in_.take_digits(most);
  field = digits.value;
  return digits.count >= fewest;
}

bool TimeParser::take_between(int& field, size_t digits, int least, int most) {
  return take_number(field, 1, digits) && field >= least && field <= most;
}

/// `:NN` below 60. In SQL, the text may end before the digits.
bool TimeParser::take_sixtieths(int& field) {
  return in_.take(':') &&
         ((is_sql_ && in_.done()) || (take_number(field, is_sql_ ? 1 : 2, 2) && field < 60));
}

bool TimeParser::take_fraction(size_t most_digits) {
  const std::string_view text = in_.rest().substr(0, most_digits);
  Scanner digits(text);
  micros_ = digits.take_millionths();
  const size_t count = text.size() - digits.rest().size();
  for (size_t at = 6; count > 6 && at < 9; ++at) {
    nanos_ = (nanos_ * 10) + (at < count ? text[at] - '0' : 0);
  }
  in_.skip(count);
  return count > 0;
}

/// Sets `field` to the name's number, from 1. In a file, either length of a name will do.
bool TimeParser::take_name(int& field, std::span<const std::string_view> names, bool in_full) {
  for (size_t i = 0; is_letter(in_.peek()) && i < names.size(); ++i) {
    if (((in_full || !is_sql_) && in_.take_word(names[i])) ||
        (!(in_full && is_sql_) && in_.take_word(names[i].substr(0, kAbbreviatedName)))) {
      field = static_cast<int>(i) + 1;
      return true;
    }
  }
  return false;
}

/// A file may name UTC, with or without an offset after it.
bool TimeParser::take_zone() {
  const bool is_named =
      !is_sql_ && (in_.take_word("z") || in_.take_word("utc") || in_.take_word("gmt"));
  return in_.peek() == '+' || in_.peek() == '-' ? take_offset() : is_named;
}

/// `+HH[[:]MM]`. SQL takes seconds too, and checks no range.
bool TimeParser::take_offset() {
  const bool is_west = in_.peek() == '-';
  in_.skip();
  int hours = 0;
  if (!take_number(hours, 2, 2)) {
    return false;
  }
  const bool has_colon = in_.take(':');
  const std::optional<int> minutes = in_.take_number(2, 2);
  const bool has_seconds = is_sql_ && has_colon && minutes && in_.take(':');
  const int seconds = has_seconds ? in_.take_number(2, 2).value_or(0) : 0;
  offset_ = clock_micros(hours, minutes.value_or(0), seconds) * (is_west ? -1 : 1);
  return is_sql_ || (hours < 24 && (minutes ? *minutes < 60 : !has_colon));
}

bool read_iso_date(std::string_view text, int32_t& days) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') {
    return false;
  }
  bool bad = false;
  const int year = (two_digits(&text[0], bad) * 100) + two_digits(&text[2], bad);
  const int month = two_digits(&text[5], bad);
  const int day = two_digits(&text[8], bad);
  days = static_cast<int32_t>(days_from_civil({year, month, day}));
  return !bad && is_real_day(year, month, day);
}

bool read_iso_timestamp(std::string_view text, int64_t& micros) {
  constexpr size_t kWholeSeconds = 19;
  constexpr size_t kLongest = 26;
  if (text.ends_with('Z') || text.ends_with("+00")) {
    text.remove_suffix(text.ends_with('Z') ? 1 : 3);
  }
  int32_t days = 0;
  if (text.size() < kWholeSeconds || text.size() > kLongest ||
      (text[10] != ' ' && text[10] != 'T') || text[13] != ':' || text[16] != ':' ||
      !read_iso_date(text.substr(0, 10), days)) {
    return false;
  }
  bool bad = false;
  const int hour = two_digits(&text[11], bad);
  const int minute = two_digits(&text[14], bad);
  const int second = two_digits(&text[17], bad);
  int fraction = 0;
  if (text.size() > kWholeSeconds) {
    bad |= text[kWholeSeconds] != '.' || text.size() == kWholeSeconds + 1;
    for (size_t at = kWholeSeconds + 1; at < kLongest; ++at) {
      fraction = (fraction * 10) + (at < text.size() ? digit_value(text[at], bad) : 0);
    }
  }
  micros = (days * kMicrosPerDay) + clock_micros(hour, minute, second) + fraction;
  return !bad && hour < 24 && minute < 60 && second < 60;
}

bool read_iso_timestamp_ns(std::string_view text, int64_t& nanos) {
  constexpr size_t kToMicros = 26;
  text.remove_suffix(text.ends_with('Z') ? 1 : 0);
  const bool has_more = text.size() > kToMicros;
  bool bad = text.size() > kToMicros + 3 || (has_more && !is_digit(text[kToMicros - 1])) ||
             (has_more && text[kToMicros - 3] == '+') || text.ends_with('Z');
  int rest = 0;
  for (size_t at = kToMicros; at < kToMicros + 3; ++at) {
    rest = (rest * 10) + (at < text.size() ? digit_value(text[at], bad) : 0);
  }
  int64_t micros = 0;
  const std::optional<int64_t> whole = !bad && read_iso_timestamp(text.substr(0, kToMicros), micros)
                                           ? checked_nanos(micros, rest)
                                           : std::nullopt;
  nanos = whole.value_or(0);
  return whole.has_value();
}

}  // namespace tenon
