// Making dates and timestamps, and moving them.

#include <algorithm>
#include <cmath>

#include "functions/moment.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

constexpr const char* kDateOverflow = "overflow of a date";
constexpr const char* kNoSuchDate = "no such date";

template <int Sign>
Checked<int32_t> move_date(int32_t date, int32_t days) {
  const int64_t moved = date + (int64_t{Sign} * days);
  if (is_finite_date(date) && (moved <= -kInfiniteDate || moved >= kInfiniteDate)) {
    return trap(kDateOverflow);
  }
  return is_finite_date(date) ? static_cast<int32_t>(moved) : date;
}

Checked<int32_t> days_plus_date(int32_t days, int32_t date) {
  return move_date<1>(date, days);
}

int64_t days_between(int32_t to, int32_t from) {
  return int64_t{to} - from;
}

/// It stops at the last day of a shorter month.
void add_months(Moment& moment, int64_t months) {
  const CivilDate from = moment.civil();
  CivilDate to = first_of_month(month_number(from) + months);
  to.day = std::min(from.day, days_in_month(to.year, to.month));
  moment.days = days_from_civil(to);
}

/// Months and days move the zone's calendar, and the time moves the instant.
Checked<int64_t> move_in_zone(Moment moment, int64_t months, int64_t days, Int128 micros) {
  const Zone* const zone = moment.zone;
  // Going forward, DuckDB adds only the fraction of a millisecond before the days.
  const bool is_backward = months < 0 || days < 0 || micros < 0;
  const Int128 early = is_backward ? micros : micros % kMicrosPerMilli;
  const Checked<int64_t> start = as_timestamp(moment.instant() + early);
  if (!start) {
    return start;
  }
  Int128 instant = *start;
  if (months != 0) {
    Moment moved(TypeId::Timestamp, Datum::of(*start));
    moved.see_from(zone);
    add_months(moved, months);
    instant = moved.found_again();
  }
  instant =
      zone != nullptr ? days_later(*zone, instant, days) : instant + (Int128{days} * kMicrosPerDay);
  return as_timestamp(instant + micros - early);
}

/// Months come first.
template <int Sign>
Checked<int64_t> move_moment(Moment moment, Interval interval) {
  if (moment.infinity != 0) {
    return as_timestamp(moment);
  }
  if (moment.zone != nullptr || (moment.has_zone && interval.months != 0)) {
    return move_in_zone(moment, int64_t{Sign} * interval.months, int64_t{Sign} * interval.days,
                        Int128{Sign} * interval.micros);
  }
  if (interval.months != 0) {
    add_months(moment, int64_t{Sign} * interval.months);
  }
  interval.months = 0;
  return as_timestamp(moment.micros() + (Sign * interval.total_micros()));
}

Checked<int64_t> interval_plus_moment(Interval interval, Moment moment) {
  return move_moment<1>(moment, interval);
}

Checked<Interval> time_between(int64_t to, int64_t from) {
  if (!is_finite_timestamp(to) || !is_finite_timestamp(from)) {
    return trap("an infinite timestamp");
  }
  int64_t micros = 0;
  if (__builtin_sub_overflow(to, from, &micros)) {
    return trap(kOverflow);
  }
  return Interval{0, static_cast<int32_t>(micros / kMicrosPerDay), micros % kMicrosPerDay};
}

/// DuckDB counts the days between TIMESTAMPTZs in milliseconds, and rounds the later time toward
/// 1970. Before then, the same length can so have a day more and a time of the other sign.
Checked<Interval> time_between_instants(const Call& call, int64_t to, int64_t from) {
  Checked<Interval> between = time_between(to, from);
  const int64_t later = std::max(to, from);
  if (const Zone* const zone = call.type(0).zone; between && zone != nullptr) {
    const int64_t days = whole_days(*zone, std::min(to, from), later);
    const auto rest = static_cast<int64_t>(later - days_later(*zone, std::min(to, from), days));
    return Interval{0, static_cast<int32_t>(to < from ? -days : days), to < from ? -rest : rest};
  }
  if (between && later < 0 && later % kMicrosPerMilli != 0) {
    const int64_t millis =
        (later / kMicrosPerMilli) - floor_div(std::min(to, from), kMicrosPerMilli);
    const int64_t days = (to < from ? -millis : millis) / (kMicrosPerDay / kMicrosPerMilli);
    between->micros -= (days - between->days) * kMicrosPerDay;
    between->days = static_cast<int32_t>(days);
  }
  return between;
}

Checked<int32_t> make_date(int64_t year, int64_t month, int64_t day) {
  const std::optional<int32_t> date = checked_date(year, month, day);
  if (!date) {
    return trap(kNoSuchDate);
  }
  return *date;
}

Checked<std::optional<int32_t>> last_day(Moment moment) {
  if (moment.infinity != 0) {
    return std::nullopt;
  }
  const CivilDate date = moment.civil();
  return make_date(date.year, date.month, days_in_month(date.year, date.month));
}

Checked<int64_t> make_timestamp(int64_t year, int64_t month, int64_t day, int64_t hour,
                                int64_t minute, double seconds) {
  const std::optional<int32_t> date = checked_date(year, month, day);
  if (!date || hour < 0 || hour > 24 || minute < 0 || minute >= 60 ||
      !(seconds >= 0 && seconds < 61)) {
    return trap("no such date and time");
  }
  const auto whole = static_cast<int64_t>(seconds);
  const int64_t time = (hour * kMicrosPerHour) + (minute * kMicrosPerMinute) +
                       (whole * kMicrosPerSecond) +
                       std::llround((seconds - static_cast<double>(whole)) * kMicrosPerSecond);
  if (hour == 24 && time > kMicrosPerDay) {
    return trap("no such date and time");
  }
  return as_timestamp((Int128{*date} * kMicrosPerDay) + time);
}

template <int64_t Unit>
Checked<int64_t> after_epoch(int64_t count) {
  int64_t micros = 0;
  if (__builtin_mul_overflow(count, Unit, &micros) || !is_finite_timestamp(micros)) {
    return trap(kTimestampOverflow);
  }
  return micros;
}

Checked<int64_t> seconds_after_epoch(double seconds) {
  const double micros = std::nearbyint(seconds * kMicrosPerSecond);
  if (!(std::abs(micros) < 0x1p63)) {
    return trap(kTimestampOverflow);
  }
  return as_timestamp(static_cast<int64_t>(micros));
}

Int128 round_down(Int128 value, Int128 origin, Int128 width) {
  const Int128 rest = (value - origin) % width;
  return value - (rest < 0 ? rest + width : rest);
}

/// Buckets of months start from a January, and others from a Monday, unless `origin` is given.
Checked<int64_t> bucket_start(Interval width, Moment moment, std::optional<Moment> origin) {
  if (width.total_micros() <= 0 || (width.months != 0 && (width.days != 0 || width.micros != 0))) {
    return trap("a bucket that is not a positive number either of months or of days and time");
  }
  if (moment.infinity != 0) {
    return as_timestamp(moment);
  }
  if (width.months == 0) {
    constexpr Int128 kMonday = Int128{days_from_civil({2000, 1, 3})} * kMicrosPerDay;
    return as_timestamp(
        round_down(moment.micros(), origin ? origin->micros() : kMonday, width.total_micros()));
  }
  const int64_t first = month_number(origin ? origin->civil() : CivilDate{2000, 1, 1});
  const Int128 month = round_down(month_number(moment.civil()), first, width.months);
  return as_timestamp(Int128{days_from_civil(first_of_month(static_cast<int64_t>(month)))} *
                      kMicrosPerDay);
}

Moment moment_at(int64_t micros) {
  return {TypeId::Timestamp, Datum::of(micros)};
}

/// The bucket of a DATE is a DATE.
Checked<int64_t> as_result(const Call& call, Checked<int64_t> timestamp) {
  if (!timestamp || call.site.result.id != TypeId::Date) {
    return timestamp;
  }
  const Moment moment = moment_at(*timestamp);
  return moment.infinity != 0 ? moment.infinity * kInfiniteDate : moment.days;
}

/// Buckets do not follow the script's zone.
Moment in_utc(Moment moment) {
  moment.see_from(nullptr);
  return moment;
}

Checked<int64_t> bucket(const Call& call, Interval width, Moment moment) {
  return as_result(call, bucket_start(width, in_utc(moment), std::nullopt));
}

/// Days and months are the zone's. A shorter bucket counts real time from a midnight there.
Checked<int64_t> bucket_in_zone(Interval width, Moment moment, Text name) {
  const Zone* const zone = Zone::find(name);
  if (zone == nullptr || (width.days != 0 && width.micros != 0)) {
    return trap(zone == nullptr ? kUnknownZone : "a bucket of both days and time");
  }
  const Int128 monday = zone->instant_of(Int128{days_from_civil({2000, 1, 3})} * kMicrosPerDay);
  if (width.days > 0 && width.months == 0 && moment.infinity == 0) {
    const Int128 whole_millis = moment.instant() - (moment.time % kMicrosPerMilli);
    const int64_t days = whole_days(*zone, monday, whole_millis) / width.days * width.days;
    const Int128 start = days_later(*zone, monday, days);
    return as_timestamp(start > moment.instant() ? days_later(*zone, start, -width.days) : start);
  }
  if (width.micros != 0) {
    return bucket_start(width, in_utc(moment), moment_at(static_cast<int64_t>(monday)));
  }
  moment.see_from(zone);
  const Checked<int64_t> local = bucket_start(width, moment, std::nullopt);
  return local && moment.infinity == 0 ? as_timestamp(zone->instant_of(*local)) : local;
}

Checked<int64_t> make_instant(const Call& call, int64_t year, int64_t month, int64_t day,
                              int64_t hour, int64_t minute, double seconds) {
  constexpr size_t kZoneArgument = 6;
  const bool is_named = call.arguments.size() > kZoneArgument;
  const Zone* const zone =
      is_named ? Zone::find(call.arguments[kZoneArgument].bytes()) : call.site.result.zone;
  if (is_named && zone == nullptr) {
    return trap(kUnknownZone);
  }
  const Checked<int64_t> local = make_timestamp(year, month, day, hour, minute, seconds);
  return local && zone != nullptr ? as_timestamp(zone->instant_of(*local)) : local;
}

Checked<std::optional<int64_t>> bucket_from(const Call& call, Interval width, Moment moment,
                                            Moment origin) {
  if (origin.infinity != 0) {
    return std::nullopt;
  }
  return as_result(call, bucket_start(width, in_utc(moment), in_utc(origin)));
}

Checked<int64_t> bucket_shifted(const Call& call, Interval width, Moment moment, Interval offset) {
  if (call.site.result.id == TypeId::Date && width.months != 0) {
    offset.micros -= offset.micros % kMicrosPerDay;  // These stay DATEs all the way.
  }
  const Checked<int64_t> shifted = move_moment<-1>(in_utc(moment), offset);
  const Checked<int64_t> start = shifted ? bucket_start(width, moment_at(*shifted), {}) : shifted;
  return as_result(call, start ? move_moment<1>(moment_at(*start), offset) : start);
}

}  // namespace

void add_date_arithmetic(Table& table) {
  using enum TypeId;
  table.add<move_date<1>>("+ add").as({Date, Integer}, Date).emits(Inline::AddDays);
  table.add<days_plus_date>("+ add").as({Integer, Date}, Date);
  table.add<move_date<-1>>("- subtract").as({Date, Integer}, Date).emits(Inline::SubtractDays);
  table.add<days_between>("- subtract")
      .as({Date, Date}, BigInt)
      .emits(Inline::DaysBetween)
      .within({-(Int128{1} << 32), Int128{1} << 32});
  for (const TypeId type : kMomentTypes) {
    const TypeId moved = type == Date ? Timestamp : type;
    table.add<move_moment<1>>("+ add").as({type, Interval}, moved).emits(Inline::AddInterval);
    table.add<interval_plus_moment>("+ add").as({Interval, type}, moved);
    table.add<move_moment<-1>>("- subtract")
        .as({type, Interval}, moved)
        .emits(Inline::SubtractInterval);
    table.add<last_day>("last_day").as({type}, Date).traps(type == Date);
    table.add<bucket>("time_bucket").as({Interval, type}, type);
    table.add<bucket_from>("time_bucket").as({Interval, type, type}, type);
    table.add<bucket_shifted>("time_bucket").as({Interval, type, Interval}, type);
  }
  table.add<time_between>("- subtract").as({Timestamp, Timestamp}, Interval);
  table.add<time_between_instants>("- subtract").as({TimestampTz, TimestampTz}, Interval);
  table.add<make_date>("make_date").as({BigInt, BigInt, BigInt}, Date);
  table.add<[](int32_t days) { return days; }>("make_date").as({Integer}, Date);
  table.add<make_timestamp>("make_timestamp")
      .as({BigInt, BigInt, BigInt, BigInt, BigInt, Double}, Timestamp);
  table.add<after_epoch<1>>("make_timestamp").as({BigInt}, Timestamp);
  table.add<after_epoch<1>>("make_timestamp_ns").as({BigInt}, TimestampNs);
  table.add<after_epoch<1>>("make_timestamptz").as({BigInt}, TimestampTz);
  table.add<make_instant>("make_timestamptz")
      .as({BigInt, BigInt, BigInt, BigInt, BigInt, Double}, TimestampTz);
  table.add<make_instant>("make_timestamptz")
      .as({BigInt, BigInt, BigInt, BigInt, BigInt, Double, Varchar}, TimestampTz)
      .resolve(check_zone<6>);
  table.add<bucket_in_zone>("time_bucket")
      .as({Interval, TimestampTz, Varchar}, TimestampTz)
      .resolve(check_zone<2>);
  table.add<after_epoch<kMicrosPerMilli>>("epoch_ms make_timestamp_ms").as({BigInt}, Timestamp);
  table.add<seconds_after_epoch>("to_timestamp").as({Double}, TimestampTz);
}

}  // namespace tenon::functions
