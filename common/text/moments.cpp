#include "common/text/moments.h"

#include <string>

#include "common/text/calendar.h"
#include "common/text/time_parser.h"

namespace tenon {
namespace {

/// The number of the month whose name stands next, or 0.
int take_month_name(Scanner& in) {
  TimeParser parser(in, TimeDialect::File);
  return is_letter(in.peek()) && parser.take_field('b') ? parser.month() : 0;
}

bool take_gap(Scanner& in) {
  return in.take_word(", ") || in.take(' ');
}

void set_date(Moment& moment, DateOrders orders, std::optional<int32_t> days) {
  if (!days) {
    return;
  }
  moment.orders |= orders;
  for (size_t i = 0; i < moment.days.size(); ++i) {
    if ((orders >> i & 1) != 0) {
      moment.days[i] = *days;
    }
  }
}

bool set_time(Moment& moment, const TimeParser& parser) {
  const std::optional<int64_t> clock = parser.clock();
  moment.micros = clock.value_or(0) - parser.offset();
  moment.nanos = parser.nanos();
  return clock.has_value();
}

/// Reads all that follows a date.
bool read_time(Scanner& in, Moment& moment) {
  if (in.done()) {
    return true;
  }
  TimeParser parser(in, TimeDialect::File);
  if (!(in.take('T') || take_gap(in)) || !parser.take_clock()) {
    return false;
  }
  in.take_word("\u202f");
  in.skip_spaces();
  parser.take_field('p');
  moment.has_time = true;
  moment.has_zone = !in.only_spaces_left();
  return (!moment.has_zone || parser.take_field('z')) && in.only_spaces_left() &&
         set_time(moment, parser);
}

/// `31, 2026`, after the month's name.
bool take_day_and_year(Scanner& in, int month, Moment& moment) {
  in.take('.');
  const std::optional<int> day = in.take(' ') ? in.take_number(1, 2) : std::nullopt;
  const std::optional<int> year = day && take_gap(in) ? in.take_number(4, 4) : std::nullopt;
  if (year) {
    set_date(moment, kAnyOrder, checked_date(*year, month, *day));
  }
  return year.has_value();
}

/// The rest of a date of three parts, such as `2026-01-31`, `31/01/26` or `31 Jan 2026`.
bool take_other_parts(Scanner& in, DigitRun first, Moment& moment) {
  const char separator = in.peek();
  if (!std::string_view("-/. ").contains(separator)) {
    return false;
  }
  in.skip();
  const int named_month = take_month_name(in);
  const bool is_named = named_month != 0;
  const std::optional<int> second = is_named ? named_month : in.take_number(1, 2);
  if (!second || (!is_named && separator == ' ') || !in.take(separator)) {
    return false;
  }
  const DigitRun third = in.take_digits(first.count == 4 ? 2 : 4);
  if (first.count == 4) {
    moment.doubtful = separator == '.' && (third.count == 1 || first.value < 1900);
    set_date(moment, kAnyOrder, checked_date(first.value, *second, third.value));
    return third.count > 0;
  }
  const int year = third.count == 2 ? full_year(third.value) : third.value;
  set_date(moment, is_named ? kAnyOrder : kDayFirst, checked_date(year, *second, first.value));
  if (!is_named) {
    moment.order_is_open = true;
    set_date(moment, kMonthFirst, checked_date(year, first.value, *second));
  }
  if (!is_named && third.count == 2) {
    moment.doubtful = separator != '/';
    set_date(moment, first.count == 2 ? kYearFirst : 0,
             checked_date(full_year(first.value), *second, third.value));
  }
  return third.count == 2 || third.count == 4;
}

bool take_any_date(Scanner& in, Moment& moment) {
  if (is_letter(in.peek()) && TimeParser(in, TimeDialect::File).take_field('a') && !take_gap(in)) {
    return false;
  }
  if (const int month = take_month_name(in)) {
    return take_day_and_year(in, month, moment);
  }
  const DigitRun first = in.take_digits(8);
  if (first.count == 8) {
    moment.doubtful = true;
    set_date(moment, kAnyOrder,
             checked_date(first.value / 10'000, first.value / 100 % 100, first.value % 100));
    return true;
  }
  return (first.count == 1 || first.count == 2 || first.count == 4) &&
         take_other_parts(in, first, moment);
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

[[gnu::flatten]] std::optional<Moment> read_moment(std::string_view text) {
  Scanner in(text);
  Moment moment;
  return take_any_date(in, moment) && read_time(in, moment) ? std::optional(moment) : std::nullopt;
}

[[gnu::flatten]] std::optional<Moment> read_moment(std::string_view text,
                                                   std::string_view pattern) {
  Scanner in(text);
  TimeParser parser(in, TimeDialect::File);
  if (!parser.take_pattern(pattern)) {
    return std::nullopt;
  }
  const std::optional<int32_t> days = parser.date();
  if (!days) {
    return std::nullopt;
  }
  Moment moment{.orders = kAnyOrder,
                .days = {*days, *days, *days},
                .has_time = parser.has_hour(),
                .has_zone = parser.has_zone()};
  const bool complete =
      moment.has_time ? in.done() && set_time(moment, parser) : read_time(in, moment);
  return complete ? std::optional(moment) : std::nullopt;
}

bool is_moment_pattern(std::string_view pattern) {
  std::string fields;
  for (Scanner rest(pattern); !rest.done();) {
    const bool is_last = rest.rest().size() == 1;
    if (const TimeDirective directive = take_directive(rest); !directive.literal && !is_last) {
      fields += directive.letter;
    }
  }
  const auto has = [&](const char* any) { return fields.find_first_of(any) != std::string::npos; };
  return has("Yy") && has("mbB") && has("d") &&
         fields.find_first_not_of("YymbBdaAHIMSfgpz%") == std::string::npos;
}

}  // namespace tenon
