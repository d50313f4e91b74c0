#pragma once

#include <array>
#include <optional>

#include "common/text/calendar.h"
#include "functions/native.h"

namespace tenon::functions {

inline constexpr std::array kMomentTypes = {TypeId::Date, TypeId::Timestamp, TypeId::TimestampTz};
inline constexpr const char* kUnknownPart = "a part that this value does not have";
inline constexpr const char* kTimestampOverflow = "overflow of a timestamp";

/// A DATE, a TIMESTAMP or a TIMESTAMPTZ, as the parameter of a native.
struct Moment {
  int64_t days = 0;
  /// Microseconds into the day.
  int64_t time = 0;
  /// 1 or -1 for an infinity, else 0.
  int infinity = 0;
  bool has_zone = false;

  Moment(const Type& type, Datum datum) : has_zone(type.id == TypeId::TimestampTz) {
    if (type.id == TypeId::Date) {
      days = datum.as<int32_t>();
      infinity = (days == kInfiniteDate) - (days == -kInfiniteDate);
    } else {
      const auto micros = datum.as<int64_t>();
      days = floor_div(micros, kMicrosPerDay);
      time = floor_mod(micros, kMicrosPerDay);
      infinity = (micros == kInfiniteTimestamp) - (micros == -kInfiniteTimestamp);
    }
  }

  CivilDate civil() const { return civil_from_days(days); }
  /// The years of a TIMESTAMPTZ count up from 1 in both eras. The others pass through 0.
  int64_t year() const {
    const int64_t year = civil().year;
    return has_zone && year <= 0 ? 1 - year : year;
  }
  Int128 micros() const { return (Int128{days} * kMicrosPerDay) + time; }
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

inline Checked<int64_t> as_bigint(Int128 count) {
  if (count != static_cast<int64_t>(count)) {
    return trap(kOverflow);
  }
  return static_cast<int64_t>(count);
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
