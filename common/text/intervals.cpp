#include <algorithm>

#include "common/text/calendar.h"
#include "common/text/numbers.h"
#include "common/text/time_parser.h"
#include "common/text/times.h"

namespace tenon {
namespace {

constexpr int64_t kMillion = 1'000'000;

struct Amount {
  int64_t whole = 0;
  int64_t millionths = 0;
};

/// An interval being read, in fields too wide to overflow.
struct Sum {
  Int128 months = 0;
  Int128 days = 0;
  Int128 micros = 0;

  /// Adds to one field, and returns the millionths of its unit that were left over.
  static int64_t add(Int128& field, Amount amount, int64_t factor) {
    const Int128 fraction = Int128{amount.millionths} * factor;
    field += (Int128{amount.whole} * factor) + (fraction / kMillion);
    return static_cast<int64_t>(fraction % kMillion);
  }

  bool add(Amount amount, DatePart unit) {
    switch (unit) {
      case DatePart::Millennium:
        add(months, amount, 12'000);
        return true;
      case DatePart::Century:
        add(months, amount, 1'200);
        return true;
      case DatePart::Decade:
        add(months, amount, 120);
        return true;
      case DatePart::Year:
        add(months, amount, 12);
        return true;
      case DatePart::Quarter:
      case DatePart::Month:
        add(days, {0, add(months, amount, unit == DatePart::Month ? 1 : 3)}, kDaysPerIntervalMonth);
        return true;
      case DatePart::Week:
      case DatePart::Day:
        add(micros, {0, add(days, amount, unit == DatePart::Day ? 1 : 7)}, kMicrosPerDay);
        return true;
      case DatePart::Hour:
        add(micros, amount, kMicrosPerHour);
        return true;
      case DatePart::Minute:
        add(micros, amount, kMicrosPerMinute);
        return true;
      case DatePart::Second:
        add(micros, amount, kMicrosPerSecond);
        return true;
      case DatePart::Millisecond:
        add(micros, amount, kMicrosPerMilli);
        return true;
      case DatePart::Microsecond:
        micros += Int128{amount.whole} + (amount.millionths * 2 / kMillion);
        return true;
      default:
        return false;
    }
  }

  std::optional<Interval> narrowed() const {
    const Interval interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                            static_cast<int64_t>(micros)};
    const bool fits =
        interval.months == months && interval.days == days && interval.micros == micros;
    return fits ? std::optional(interval) : std::nullopt;
  }
};

std::optional<Amount> take_amount(Scanner& in, bool negative) {
  const std::optional<int64_t> whole = parse_integer<int64_t>(in.take_while(is_digit));
  if (!whole) {
    return std::nullopt;
  }
  const int millionths = in.take('.') ? in.take_millionths() : 0;
  return negative ? Amount{-*whole, -millionths} : Amount{*whole, millionths};
}

bool starts_with_clock(Scanner in) {
  in.take_while(is_digit);
  return in.peek() == ':';
}

/// A clock ends the interval, and its sign applies to all the time before it too.
std::optional<Interval> finish_with_clock(Sum sum, Scanner in, bool negative) {
  TimeParser parser(in, TimeDialect::Sql);
  const std::optional<int64_t> clock = parser.take_clock() ? parser.clock() : std::nullopt;
  if (!clock) {
    return std::nullopt;
  }
  sum.micros = (sum.micros + *clock) * (negative ? -1 : 1);
  return sum.narrowed();
}

char* format_count(int32_t count, std::string_view unit, const char* begin, char* out) {
  if (count == 0) {
    return out;
  }
  if (out != begin) {
    *out++ = ' ';
  }
  out = std::ranges::copy(unit, format_signed(count, out)).out;
  if (count != 1 && count != -1) {
    *out++ = 's';
  }
  return out;
}

}  // namespace

std::optional<Interval> parse_interval(std::string_view text) {
  Scanner in(text);
  in.take('@');
  Sum sum;
  bool empty = true;
  for (; !in.only_spaces_left(); empty = false) {
    if (!empty && in.take_word("ago") && in.only_spaces_left()) {
      return Sum{-sum.months, -sum.days, -sum.micros}.narrowed();
    }
    const bool negative = in.take('-');
    if (starts_with_clock(in)) {
      return finish_with_clock(sum, in, negative);
    }
    const std::optional<Amount> amount = take_amount(in, negative);
    const bool bare_seconds = in.only_spaces_left() && empty;
    const std::optional<DatePart> unit =
        bare_seconds ? DatePart::Second : parse_date_part(in.take_while(is_letter));
    if (!amount || !unit || !sum.add(*amount, *unit) || !sum.narrowed()) {
      return std::nullopt;
    }
  }
  return empty ? std::nullopt : sum.narrowed();
}

char* format_interval(Interval interval, char* out) {
  const char* begin = out;
  out = format_count(interval.months / 12, " year", begin, out);
  out = format_count(interval.months % 12, " month", begin, out);
  out = format_count(interval.days, " day", begin, out);
  if (out != begin) {
    if (interval.micros == 0) {
      return out;
    }
    *out++ = ' ';
  }
  auto magnitude = static_cast<uint64_t>(interval.micros);
  if (interval.micros < 0) {
    *out++ = '-';
    magnitude = -magnitude;
  }
  return format_clock(magnitude, out);
}

}  // namespace tenon
