#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "common/text/calendar.h"
#include "common/text/zone.h"
#include "functions/native.h"

namespace tenon::functions {

inline constexpr std::array kMomentTypes = {TypeId::Date, TypeId::Timestamp, TypeId::TimestampTz};
inline constexpr const char* kUnknownPart = "a part that this value does not have";
inline constexpr const char* kTimestampOverflow = "overflow of a timestamp";

/// A date, a timestamp or a time of day, as the parameter of a native. A TIMESTAMPTZ is as the
/// clocks of its zone show it.
struct Moment {
  int64_t days = 0;
  /// Microseconds into the day.
  int64_t time = 0;
  /// 1 or -1 for an infinity, else 0.
  int infinity = 0;
  bool has_zone = false;
  /// Null for UTC.
  const Zone* zone = nullptr;
  /// Microseconds east of UTC.
  int64_t offset = 0;

  Moment(const Type& type, Datum datum) : has_zone(type.id == TypeId::TimestampTz) {
    if (type.id == TypeId::Date) {
      days = datum.as<int32_t>();
      infinity = (days == kInfiniteDate) - (days == -kInfiniteDate);
    } else if (type.id == TypeId::Time) {
      time = datum.as<int64_t>();
    } else {
      const auto micros = datum.as<int64_t>();
      days = floor_div(micros, kMicrosPerDay);
      time = floor_mod(micros, kMicrosPerDay);
      infinity = (micros == kInfiniteTimestamp) - (micros == -kInfiniteTimestamp);
    }
    if (type.zone != nullptr) [[unlikely]] {
      see_from(type.zone);
    }
  }

  /// The same instant on other clocks.
  void see_from(const Zone* other) {
    const int64_t before =
        std::exchange(offset, other != nullptr ? other->offset_at(instant()) : 0);
    time += offset - before;
    days += floor_div(time, kMicrosPerDay);
    time = floor_mod(time, kMicrosPerDay);
    zone = other;
  }

  CivilDate civil() const { return civil_from_days(days); }
  /// The years of a TIMESTAMPTZ count up from 1 in both eras. The others pass through 0.
  int64_t year() const {
    const int64_t year = civil().year;
    return has_zone && year <= 0 ? 1 - year : year;
  }
  Int128 micros() const { return (Int128{days} * kMicrosPerDay) + time; }
  Int128 instant() const { return micros() - offset; }

  /// The instant at which the zone's clocks show `days` and `time`, once those were changed.
  Int128 found_again() const { return zone != nullptr ? zone->instant_of(micros()) : micros(); }
};

/// Traps unless `micros` is a finite TIMESTAMP.
inline Checked<int64_t> as_timestamp(Int128 micros) {
  if (micros < kEarliestTimestamp || micros >= kInfiniteTimestamp) {
    return trap(kTimestampOverflow);
  }
  return static_cast<int64_t>(micros);
}

inline Checked<int64_t> as_timestamp(Moment moment) {
  return moment.infinity != 0 ? moment.infinity * kInfiniteTimestamp
                              : as_timestamp(moment.micros());
}

/// For a moment whose fields were set.
inline Checked<int64_t> as_instant(Moment moment) {
  return moment.infinity != 0 ? as_timestamp(moment) : as_timestamp(moment.found_again());
}

/// The same time of day, so many days on. Where clocks skip that time, it is the later one. As in
/// DuckDB, a whole day that a zone has skipped does not count.
inline Int128 days_later(const Zone& zone, Int128 instant, int64_t days) {
  const int64_t offset = zone.offset_at(instant);
  const Int128 moved = instant + (Int128{days} * kMicrosPerDay);
  const Int128 adjusted = moved + ((offset - zone.offset_at(moved)) % kMicrosPerDay);
  const bool shows_same_time =
      (adjusted + zone.offset_at(adjusted) - (instant + offset)) % kMicrosPerDay == 0;
  return shows_same_time ? adjusted : std::max(moved, adjusted);
}

/// The most steps, forward or backward, that lead from `from` toward `to` and not past it.
/// `later(steps)` says where they lead, and `guess` is off by one at most.
template <typename Later>
int64_t whole_steps(Int128 from, Int128 to, int64_t guess, const Later& later) {
  const int way = to < from ? -1 : 1;
  int64_t steps = std::abs(guess) + 2;
  while (steps > 0 && (later(way * steps) - to) * way > 0) {
    --steps;
  }
  // Across a skipped day, two counts lead to one instant.
  return way * (steps > 0 && later(way * (steps - 1)) == to ? steps - 1 : steps);
}

inline int64_t whole_days(const Zone& zone, Int128 from, Int128 to) {
  return whole_steps(from, to, static_cast<int64_t>((to - from) / kMicrosPerDay),
                     [&](int64_t days) { return days_later(zone, from, days); });
}

inline Checked<int64_t> as_bigint(Int128 count) {
  if (count != static_cast<int64_t>(count)) {
    return trap(kOverflow);
  }
  return static_cast<int64_t>(count);
}

inline constexpr const char* kUnknownZone = "an unknown time zone";

/// The zone of that argument, if it is constant. Throws error[binder] if there is no such zone.
const Zone* constant_zone(const CallSite& site, size_t argument);

template <size_t At>
void check_zone(CallSite& site) {
  constant_zone(site, At);
}

constexpr bool is_part_of_time(DatePart part) {
  return (part >= DatePart::Hour && part <= DatePart::Microsecond) || part == DatePart::Epoch;
}

/// From 1, for Monday, to 7.
constexpr int iso_weekday(int64_t days) {
  return static_cast<int>(floor_mod(days + 3, 7)) + 1;
}

constexpr int day_of_year(int64_t days) {
  return static_cast<int>(days - days_from_civil({civil_from_days(days).year, 1, 1})) + 1;
}

/// A week belongs to the year of its Thursday.
constexpr int64_t iso_year(int64_t days) {
  return civil_from_days(days + 4 - iso_weekday(days)).year;
}
constexpr int iso_week(int64_t days) {
  return (day_of_year(days + 4 - iso_weekday(days)) + 6) / 7;
}

/// Months since January of year 0.
constexpr int64_t month_number(CivilDate date) {
  return (date.year * 12) + date.month - 1;
}
constexpr CivilDate first_of_month(int64_t month_number) {
  return {floor_div(month_number, 12), static_cast<int>(floor_mod(month_number, 12)) + 1, 1};
}

}  // namespace tenon::functions
