// The functions that take the name of a unit of time.

#include <algorithm>
#include <string>

#include "common/error.h"
#include "common/names.h"
#include "functions/moment.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

using enum DatePart;

/// The length of a unit that is at most a day, else 0.
int64_t micros_in(DatePart unit) {
  switch (unit) {
    case Day:
    case DayOfWeek:
    case IsoDayOfWeek:
    case DayOfYear:
    case Julian:
      return kMicrosPerDay;
    case Hour:
      return kMicrosPerHour;
    case Minute:
      return kMicrosPerMinute;
    case Second:
    case Epoch:
      return kMicrosPerSecond;
    case Millisecond:
      return kMicrosPerMilli;
    case Microsecond:
      return 1;
    default:
      return 0;
  }
}

/// The length of a unit that is a number of months, else 0.
int64_t months_in(DatePart unit) {
  switch (unit) {
    case Millennium:
      return 12'000;
    case Century:
      return 1'200;
    case Decade:
      return 120;
    case Year:
      return 12;
    case Quarter:
      return 3;
    default:
      return unit == Month ? 1 : 0;
  }
}

/// The month number at which the moment's run of `months` months starts. Runs of years count
/// toward year 0, within the era for a TIMESTAMPTZ.
int64_t start_of_period(Moment moment, int64_t months) {
  const CivilDate date = moment.civil();
  if (months < 12) {
    return floor_div(month_number(date), months) * months;
  }
  const int64_t year = moment.year() - (moment.year() % (months / 12));
  return 12 * (moment.has_zone && date.year <= 0 ? 1 - year : year);
}

std::optional<DatePart> parse_unit(Text name) {
  const std::optional<DatePart> unit = parse_date_part(name);
  return unit == Era ? std::nullopt : unit;
}

std::optional<DatePart> unit_of(const Call& call, Text name) {
  const auto* prepared = call.prepared<DatePart>();
  return prepared != nullptr ? *prepared : parse_unit(name);
}

void check_unit(CallSite& site) {
  const std::optional<Value>& name = site.arguments[0].constant;
  if (name && !parse_unit(name->datum().bytes())) {
    throw Error(ErrorKind::Binder,
                "unknown unit of time '" + printable(name->datum().bytes()) + "'", {},
                "use year, quarter, month, week, day, hour, minute, second or the like");
  }
}

std::optional<DatePart> prepare_unit(CallSite& site) {
  const std::optional<Value>& name = site.arguments[0].constant;
  const std::optional<DatePart> unit = name ? parse_unit(name->datum().bytes()) : std::nullopt;
  if (unit) {
    site.prepared = std::make_shared<DatePart>(*unit);
  }
  return unit;
}

/// DuckDB goes to the start of the month or the year first. If the clocks skipped that midnight,
/// the start of a longer unit has the time that they showed instead.
Moment start_of_months(Moment moment, int64_t months) {
  Moment start = moment;
  start.time = 0;
  if (moment.zone != nullptr && moment.infinity == 0 && months != 1 && months != 12) {
    start.days = days_from_civil(first_of_month(start_of_period(moment, months < 12 ? 1 : 12)));
    const Int128 instant = start.found_again();
    start.time = static_cast<int64_t>(instant + moment.zone->offset_at(instant) - start.micros());
  }
  start.days = days_from_civil(first_of_month(start_of_period(moment, months)));
  return start;
}

Checked<int64_t> date_trunc(const Call& call, Text name, Moment moment) {
  const std::optional<DatePart> unit = unit_of(call, name);
  if (!unit) {
    return trap(kUnknownPart);
  }
  if (const int64_t micros = micros_in(*unit)) {
    moment.time -= moment.time % micros;
    if (moment.zone != nullptr && moment.infinity == 0) {
      const Int128 instant = micros >= kMicrosPerHour ? moment.found_again() : moment.instant();
      return as_timestamp(instant).value_or(-kInfiniteTimestamp);
    }
    // Only a file can hold a timestamp in the day before the earliest; it falls to -infinity.
    return call.type(1).id == TypeId::Date ? as_timestamp(moment)
                                           : as_timestamp(moment).value_or(-kInfiniteTimestamp);
  }
  if (const int64_t months = months_in(*unit)) {
    return as_instant(start_of_months(moment, months));
  }
  const int earlier_weeks = unit == IsoYear ? iso_week(moment.days) - 1 : 0;
  moment.days -= (7 * earlier_weeks) + iso_weekday(moment.days) - 1;
  moment.time = 0;
  return as_instant(moment);
}

Checked<Interval> trunc_interval(const Call& call, Text name, Interval interval) {
  const std::optional<DatePart> unit = unit_of(call, name);
  if (!unit) {
    return trap(kUnknownPart);
  }
  if (const auto months = static_cast<int32_t>(months_in(unit == IsoYear ? Year : *unit))) {
    return Interval{interval.months - (interval.months % months), 0, 0};
  }
  const int64_t micros = micros_in(*unit);
  if (micros == 0) {
    return Interval{interval.months, interval.days - (interval.days % 7), 0};
  }
  interval.micros = micros == kMicrosPerDay ? 0 : interval.micros - (interval.micros % micros);
  return interval;
}

void specialise_trunc(CallSite& site) {
  const std::optional<DatePart> unit = prepare_unit(site);
  site.traps = !unit || micros_in(*unit) == 0 || site.arguments[1].type.id == TypeId::Date;
}

/// For a unit of at most a day: the whole ones between the starts of those that hold the two.
Checked<int64_t> units_in_zone(const Call& call, Text name, int64_t unit, Moment from, Moment to) {
  const Int128 first = date_trunc(call, name, from).value_or(0);
  const Int128 last = date_trunc(call, name, to).value_or(0);
  if (unit < kMicrosPerDay) {
    return as_bigint((last - first) / unit);
  }
  return whole_days(*from.zone, first, last);
}

/// The same for a unit of so many months.
int64_t months_in_zone(int64_t months, Moment from, Moment to) {
  const Int128 first = start_of_months(from, months).found_again();
  const int64_t guess = start_of_period(to, months) - start_of_period(from, months);
  const auto later = [&](int64_t count) {
    Moment moved = start_of_months(from, months);
    moved.time += static_cast<int64_t>(first + from.zone->offset_at(first) - moved.micros());
    moved.days = days_from_civil(first_of_month(start_of_period(from, months) + count));
    return moved.found_again();
  };
  return whole_steps(first, start_of_months(to, months).found_again(), guess, later) / months;
}

/// Counts the boundaries crossed, but whole weeks.
Checked<std::optional<int64_t>> date_diff(const Call& call, Text name, Moment from, Moment to) {
  const std::optional<DatePart> unit = unit_of(call, name);
  if (!unit || (call.type(1).id == TypeId::Time && !is_part_of_time(*unit))) {
    return trap(kUnknownPart);
  }
  if (from.infinity != 0 || to.infinity != 0) {
    return std::nullopt;
  }
  if (const int64_t micros = micros_in(*unit)) {
    if (from.zone != nullptr) {
      return units_in_zone(call, name, micros, from, to);
    }
    return as_bigint((Int128{to.days - from.days} * (kMicrosPerDay / micros)) + (to.time / micros) -
                     (from.time / micros));
  }
  if (unit == Quarter && call.type(1).id != TypeId::TimestampTz) {
    // Here quarters, like runs of years, count toward year 0.
    return (month_number(to.civil()) / 3) - (month_number(from.civil()) / 3);
  }
  if (const int64_t months = months_in(*unit)) {
    return from.zone != nullptr
               ? months_in_zone(months, from, to)
               : (start_of_period(to, months) - start_of_period(from, months)) / months;
  }
  if (unit == YearWeek && call.type(1).id == TypeId::TimestampTz) {
    return (to.days - iso_weekday(to.days) - from.days + iso_weekday(from.days)) / 7;
  }
  if (unit == Week && from.zone != nullptr) {
    from.time = to.time = 0;
    return whole_days(*from.zone, from.found_again(), to.found_again()) / 7;
  }
  return unit == IsoYear ? iso_year(to.days) - iso_year(from.days) : (to.days - from.days) / 7;
}

/// The months from `from` to a later `to`. The last day of a month completes a month begun on
/// any later day.
int64_t whole_months(Moment from, Moment to) {
  const CivilDate first = from.civil();
  const CivilDate last = to.civil();
  const int day = std::min(first.day, days_in_month(last.year, last.month));
  const bool short_of = std::pair(last.day, to.time) < std::pair(day, from.time);
  return month_number(last) - month_number(first) - (short_of ? 1 : 0);
}

/// Counts the units that are complete.
Checked<std::optional<int64_t>> date_sub(const Call& call, Text name, Moment from, Moment to) {
  const std::optional<DatePart> unit = unit_of(call, name);
  if (!unit) {
    return trap(kUnknownPart);
  }
  if (from.infinity != 0 || to.infinity != 0) {
    return std::nullopt;
  }
  const Int128 elapsed = to.micros() - from.micros();
  if (const int64_t months = months_in(unit == IsoYear ? Year : *unit)) {
    return (elapsed < 0 ? -whole_months(to, from) : whole_months(from, to)) / months;
  }
  const int64_t micros = micros_in(*unit);
  return as_bigint(elapsed / (micros != 0 ? micros : 7 * kMicrosPerDay));
}

void specialise_diff(CallSite& site) {
  const std::optional<DatePart> unit = prepare_unit(site);
  site.traps = !unit || (site.arguments[1].type.id == TypeId::Time ? !is_part_of_time(*unit)
                                                                   : unit == Microsecond);
}

}  // namespace

void add_date_units(Table& table) {
  constexpr TypeId kText = TypeId::Varchar;
  for (const TypeId type : kMomentTypes) {
    table.add<date_trunc>("date_trunc datetrunc")
        .as({kText, type}, type == TypeId::Date ? TypeId::Timestamp : type)
        .resolve(check_unit)
        .specialise(specialise_trunc);
    table.add<date_diff>("date_diff datediff")
        .as({kText, type, type}, TypeId::BigInt)
        .resolve(check_unit)
        .specialise(specialise_diff);
  }
  table.add<date_diff>("date_diff datediff")
      .as({kText, TypeId::Time, TypeId::Time}, TypeId::BigInt)
      .resolve(check_unit)
      .specialise(specialise_diff);
  table.add<trunc_interval>("date_trunc datetrunc")
      .resolve(check_unit)
      .specialise([](CallSite& site) { site.traps = !prepare_unit(site); });
  // For a TIMESTAMPTZ, DuckDB counts by other rules.
  for (const TypeId type : {TypeId::Date, TypeId::Timestamp}) {
    table.add<date_sub>("date_sub datesub")
        .as({kText, type, type}, TypeId::BigInt)
        .resolve(check_unit)
        .specialise(specialise_diff);
  }
}

}  // namespace tenon::functions
