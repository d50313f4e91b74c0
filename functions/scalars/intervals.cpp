#include <cmath>

#include "common/text/calendar.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

constexpr const char* kIntervalOverflow = "overflow of an interval";

Checked<Interval> make_interval(Int128 months, Int128 days, Int128 micros) {
  const Interval interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                          static_cast<int64_t>(micros)};
  if (interval.months != months || interval.days != days || interval.micros != micros) {
    return trap(kIntervalOverflow);
  }
  return interval;
}

template <int Sign>
Checked<Interval> combine(Interval left, Interval right) {
  return make_interval(left.months + (Int128{Sign} * right.months),
                       left.days + (Int128{Sign} * right.days),
                       left.micros + (Int128{Sign} * right.micros));
}

Checked<Interval> negate(Interval interval) {
  return combine<-1>({}, interval);
}

Checked<Interval> times_count(Interval interval, int64_t count) {
  if (count != static_cast<int32_t>(count)) {
    return trap(kIntervalOverflow);
  }
  return make_interval(Int128{interval.months} * count, Int128{interval.days} * count,
                       Int128{interval.micros} * count);
}

double to_millionths(double value) {
  return std::nearbyint(value * 1e6) / 1e6;
}

/// The fraction of a month passes into days, and that of a day into time.
Checked<Interval> from_fractions(double months, double days, double micros) {
  constexpr double kSecondsPerDay = 86'400;
  if (!(std::abs(months) < 0x1p63 && std::abs(days) < 0x1p63 && std::abs(micros) < 0x1p64)) {
    return trap(kIntervalOverflow);
  }
  const double carried_days = to_millionths((months - std::trunc(months)) * kDaysPerIntervalMonth);
  const double seconds = to_millionths(
      (days - std::trunc(days) + carried_days - std::trunc(carried_days)) * kSecondsPerDay);
  const double extra_days = std::trunc(seconds / kSecondsPerDay);
  const double rest = (seconds - (extra_days * kSecondsPerDay)) * kMicrosPerSecond;
  return make_interval(
      static_cast<Int128>(months),
      static_cast<Int128>(std::trunc(days) + std::trunc(carried_days) + extra_days),
      static_cast<Int128>(std::nearbyint(micros + rest)));
}

Checked<Interval> times_factor(Interval interval, double factor) {
  return from_fractions(interval.months * factor, interval.days * factor,
                        static_cast<double>(interval.micros) * factor);
}

Checked<std::optional<Interval>> divide(Interval interval, double divisor) {
  if (divisor == 0) {
    return std::nullopt;
  }
  return times_factor(interval, 1 / divisor);
}

template <int Months, int Days, int64_t Micros>
Checked<Interval> units(Int128 count) {
  return make_interval(count * Months, count * Days, count * Micros);
}

template <int64_t Micros>
Checked<Interval> fractional_units(double count) {
  return from_fractions(0, 0, count * Micros);
}

template <int Months, int Days, int64_t Micros>
void acquit_small_count(CallSite& site) {
  const Range count = site.arguments[0].range;
  site.traps = !units<Months, Days, Micros>(count.low) || !units<Months, Days, Micros>(count.high);
}

template <int Months, int Days, int64_t Micros>
void add_unit(Table& table, std::string_view name) {
  for (const TypeId type : {TypeId::Integer, TypeId::BigInt}) {
    if (type == TypeId::BigInt || Micros == 0) {
      table.add<units<Months, Days, Micros>>(name)
          .as({type}, TypeId::Interval)
          .specialise(acquit_small_count<Months, Days, Micros>);
    }
  }
}

}  // namespace

void add_intervals(Table& table) {
  table.add<combine<1>>("+ add");
  table.add<combine<-1>>("- subtract");
  table.add<negate>("- subtract");
  table.add<times_count>("* multiply");
  table.add<times_factor>("* multiply");
  table.add<[](int64_t count, Interval unit) { return times_count(unit, count); }>("* multiply");
  table.add<[](double factor, Interval unit) { return times_factor(unit, factor); }>("* multiply");
  table.add<divide>("/");
  add_unit<12'000, 0, 0>(table, "to_millennia");
  add_unit<1'200, 0, 0>(table, "to_centuries");
  add_unit<120, 0, 0>(table, "to_decades");
  add_unit<12, 0, 0>(table, "to_years");
  add_unit<3, 0, 0>(table, "to_quarters");
  add_unit<1, 0, 0>(table, "to_months");
  add_unit<0, 7, 0>(table, "to_weeks");
  add_unit<0, 1, 0>(table, "to_days");
  add_unit<0, 0, kMicrosPerHour>(table, "to_hours");
  add_unit<0, 0, kMicrosPerMinute>(table, "to_minutes");
  add_unit<0, 0, 1>(table, "to_microseconds");
  table.add<fractional_units<kMicrosPerSecond>>("to_seconds");
  table.add<fractional_units<kMicrosPerMilli>>("to_milliseconds");
}

}  // namespace tenon::functions
