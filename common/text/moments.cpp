#include "common/text/moments.h"

#include <algorithm>
#include <span>

#include "common/names.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/plain_values.h"

namespace tenon::io {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

bool eat_word(std::string_view& text, std::string_view word) {
  const bool found = same_name(text.substr(0, word.size()), word);
  text.remove_prefix(found ? word.size() : 0);
  return found;
}

/// Reads up to `most` digits into `value`, and returns how many there were.
int eat_digits(std::string_view& text, int most, int& value) {
  int count = 0;
  for (value = 0; count < most && !text.empty() && is_digit(text[0]); ++count) {
    value = (value * 10) + (text[0] - '0');
    text.remove_prefix(1);
  }
  return count;
}

/// The number, from 1, of the name that `text` begins with, in full or by three letters; or 0.
int eat_name(std::string_view& text, std::span<const std::string_view> names) {
  if (text.empty() || is_digit(text[0])) {
    return 0;
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (eat_word(text, names[i]) || eat_word(text, names[i].substr(0, 3))) {
      return static_cast<int>(i) + 1;
    }
  }
  return 0;
}

/// Two digits stand for 1969 to 2068, as in POSIX and DuckDB.
int full_year(int year) {
  return year + (year < 69 ? 2000 : 1900);
}

void set_date(Moment& moment, DateOrders orders, int year, int month, int day) {
  int32_t days = 0;
  if (!plain::days_of(year, month, day, days)) {
    return;
  }
  moment.orders |= orders;
  for (size_t i = 0; i < moment.days.size(); ++i) {
    if ((orders >> i & 1) != 0) {
      moment.days[i] = days;
    }
  }
}

struct Clock {
  int hour = 0;
  int minute = 0;
  int second = 0;
  int micros = 0;
  int offset_minutes = 0;
  std::optional<bool> afternoon;

  bool eat_fraction(std::string_view& text) {
    const int count = eat_digits(text, 6, micros);
    micros *= static_cast<int>(plain::kPowersOfTen[6 - count]);
    text.remove_prefix(std::ranges::find_if_not(text, is_digit) - text.begin());
    return count > 0;
  }

  bool eat_half_of_day(std::string_view& text) {
    if (eat_word(text, "am")) {
      afternoon = false;
    } else if (eat_word(text, "pm")) {
      afternoon = true;
    }
    return afternoon.has_value();
  }

  bool eat_zone(std::string_view& text) {
    const bool named = eat_word(text, "z") || eat_word(text, "utc") || eat_word(text, "gmt");
    const bool west = eat(text, "-");
    if (!west && !eat(text, "+")) {
      return named;
    }
    int hours = 0;
    int minutes = 0;
    if (eat_digits(text, 2, hours) != 2 ||
        ((eat(text, ":") || !text.empty()) && eat_digits(text, 2, minutes) != 2)) {
      return false;
    }
    offset_minutes = ((hours * 60) + minutes) * (west ? -1 : 1);
    return hours < 24 && minutes < 60;
  }

  bool give_to(Moment& moment) const {
    if (minute > 59 || second > 59 || hour > (afternoon ? 12 : 23)) {
      return false;
    }
    const int hours = afternoon ? (hour % 12) + (*afternoon ? 12 : 0) : hour;
    const int64_t minutes = (hours * 60) + minute - offset_minutes;
    moment.micros = (((minutes * 60) + second) * 1'000'000) + micros;
    return true;
  }
};

/// Reads all that follows a date.
bool read_time(std::string_view text, Moment& moment) {
  if (text.empty()) {
    return true;
  }
  Clock clock;
  if (!(eat(text, "T") || eat(text, ", ") || eat(text, " ")) ||
      eat_digits(text, 2, clock.hour) == 0 || !eat(text, ":") ||
      eat_digits(text, 2, clock.minute) != 2) {
    return false;
  }
  if (eat(text, ":") && (eat_digits(text, 2, clock.second) != 2 ||
                         ((eat(text, ".") || eat(text, ",")) && !clock.eat_fraction(text)))) {
    return false;
  }
  eat(text, "\u202f");
  text = trimmed(text);
  clock.eat_half_of_day(text);
  text = trimmed(text);
  moment.has_time = true;
  moment.has_zone = !text.empty();
  return (text.empty() || clock.eat_zone(text)) && text.empty() && clock.give_to(moment);
}

/// `31, 2026`, after the month's name.
bool eat_day_and_year(std::string_view& text, int month, Moment& moment) {
  int day = 0;
  int year = 0;
  eat(text, ".");
  if (!eat(text, " ") || eat_digits(text, 2, day) == 0 || !(eat(text, ", ") || eat(text, " ")) ||
      eat_digits(text, 4, year) != 4) {
    return false;
  }
  set_date(moment, kAnyOrder, year, month, day);
  return true;
}

bool eat_date(std::string_view& text, Moment& moment) {
  if (eat_name(text, kWeekdays) != 0 && !eat(text, ", ") && !eat(text, " ")) {
    return false;
  }
  if (const int month = eat_name(text, kMonths)) {
    return eat_day_and_year(text, month, moment);
  }
  int first = 0;
  const int first_size = eat_digits(text, 8, first);
  if (first_size == 8) {
    moment.doubtful = true;
    set_date(moment, kAnyOrder, first / 10'000, first / 100 % 100, first % 100);
    return true;
  }
  const std::string_view separator = text.substr(0, 1);
  if (first_size == 0 || first_size == 3 || first_size > 4 || separator.empty() ||
      !std::string_view("-/. ").contains(separator)) {
    return false;
  }
  text.remove_prefix(1);
  int second = eat_name(text, kMonths);
  const bool named = second != 0;
  if ((!named && (separator == " " || eat_digits(text, 2, second) == 0)) || !eat(text, separator)) {
    return false;
  }
  int third = 0;
  const int third_size = eat_digits(text, first_size == 4 ? 2 : 4, third);
  if (first_size == 4) {
    moment.doubtful = separator == "." && (third_size == 1 || first < 1900);
    set_date(moment, kAnyOrder, first, second, third);
    return third_size > 0;
  }
  const int year = third_size == 2 ? full_year(third) : third;
  set_date(moment, named ? kAnyOrder : kDayFirst, year, second, first);
  if (!named) {
    moment.order_is_open = true;
    set_date(moment, kMonthFirst, year, first, second);
  }
  if (!named && third_size == 2) {
    moment.doubtful = separator != "/";
    set_date(moment, first_size == 2 ? kYearFirst : 0, full_year(first), second, third);
  }
  return third_size == 2 || third_size == 4;
}

/// The fields that a pattern has read so far.
struct PatternReader {
  int year = 0;
  int month = 0;
  int day = 0;
  Clock clock;
  Moment moment;

  bool eat_field(char field, std::string_view& text) {
    moment.has_time |= field == 'H' || field == 'I';
    moment.has_zone |= field == 'z';
    switch (field) {
      case 'Y':
        return eat_digits(text, 4, year) == 4;
      case 'y':
        return eat_digits(text, 2, year) == 2 && (year = full_year(year)) != 0;
      case 'm':
        return eat_digits(text, 2, month) > 0;
      case 'b':
      case 'B':
        return (month = eat_name(text, kMonths)) != 0;
      case 'd':
        return eat_digits(text, 2, day) > 0;
      case 'a':
      case 'A':
        return eat_name(text, kWeekdays) != 0;
      case 'H':
      case 'I':
        return eat_digits(text, 2, clock.hour) > 0;
      case 'M':
        return eat_digits(text, 2, clock.minute) > 0;
      case 'S':
        return eat_digits(text, 2, clock.second) > 0;
      case 'f':
      case 'g':
        return clock.eat_fraction(text);
      case 'p':
        return clock.eat_half_of_day(text);
      case 'z':
        return clock.eat_zone(text);
      default:
        return eat(text, "%");
    }
  }
};

/// Takes the letter of `%d` or `%-d` from the front of `pattern`; 0 if a literal stands there.
char eat_field_letter(std::string_view& pattern) {
  if (pattern.size() < 2 || !eat(pattern, "%")) {
    return 0;
  }
  if (pattern.size() > 1) {
    eat(pattern, "-");
  }
  const char letter = pattern[0];
  pattern.remove_prefix(1);
  return letter;
}

}  // namespace

std::optional<int32_t> Moment::day(DateOrders allowed) const {
  std::optional<int32_t> found;
  for (size_t i = 0; i < days.size(); ++i) {
    if (((orders & allowed) >> i & 1) != 0) {
      if (found && *found != days[i]) {
        return std::nullopt;
      }
      found = days[i];
    }
  }
  return found;
}

std::optional<Moment> read_moment(std::string_view text) {
  Moment moment;
  return eat_date(text, moment) && read_time(text, moment) ? std::optional(moment) : std::nullopt;
}

std::optional<Moment> read_moment(std::string_view text, std::string_view pattern) {
  PatternReader reader;
  while (!pattern.empty()) {
    const char field = eat_field_letter(pattern);
    if (field != 0 ? !reader.eat_field(field, text) : !eat(text, pattern.substr(0, 1))) {
      return std::nullopt;
    }
    pattern.remove_prefix(field == 0 && !pattern.empty() ? 1 : 0);
  }
  Moment& moment = reader.moment;
  set_date(moment, kAnyOrder, reader.year, reader.month, reader.day);
  const bool complete =
      moment.has_time ? text.empty() && reader.clock.give_to(moment) : read_time(text, moment);
  return complete && moment.orders != 0 ? std::optional(moment) : std::nullopt;
}

bool is_moment_pattern(std::string_view pattern) {
  std::string fields;
  while (!pattern.empty()) {
    if (const char field = eat_field_letter(pattern)) {
      fields += field;
    } else if (!pattern.empty()) {
      pattern.remove_prefix(1);
    }
  }
  const auto has = [&](const char* any) { return fields.find_first_of(any) != std::string::npos; };
  return has("Yy") && has("mbB") && has("d") &&
         fields.find_first_not_of("YymbBdaAHIMSfgpz%") == std::string::npos;
}

}  // namespace tenon::io
