#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

/// The proleptic Gregorian calendar, in UTC. Year 0 is 1 BC.
namespace tenon {

inline constexpr int64_t kMicrosPerMilli = 1'000;
inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;
inline constexpr int kDaysPerIntervalMonth = 30;

/// Their negations are the negative infinities.
inline constexpr int32_t kInfiniteDate = std::numeric_limits<int32_t>::max();
inline constexpr int64_t kInfiniteTimestamp = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kEarliestTimestamp = -(kInfiniteTimestamp / kMicrosPerDay) * kMicrosPerDay;

constexpr bool is_finite_date(int32_t days) {
  return days != kInfiniteDate && days != -kInfiniteDate;
}
constexpr bool is_finite_timestamp(int64_t micros) {
  return micros != kInfiniteTimestamp && micros != -kInfiniteTimestamp;
}

/// Division and remainder that round down, for a positive divisor.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t floor_mod(int64_t value, int64_t divisor) {
  return (value % divisor) + (value % divisor < 0 ? divisor : 0);
}

inline constexpr std::array<std::string_view, 7> kDayNames = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
/// The letters of `Mon` or `Jan`.
inline constexpr size_t kAbbreviatedName = 3;

struct CivilDate {
  int64_t year = 1970;
  int month = 1;
  int day = 1;
};

constexpr bool is_leap_year(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

constexpr int days_in_month(int64_t year, int month) {
  if (month == 2) {
    return is_leap_year(year) ? 29 : 28;
  }
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

constexpr bool is_real_day(int64_t year, int64_t month, int64_t day) {
  // Most days are in every month.
  return month >= 1 && month <= 12 && day >= 1 &&
         (day <= 28 || day <= days_in_month(year, static_cast<int>(month)));
}

// Both directions count years from March, which puts the leap day last, in cycles of 400 years.
inline constexpr int64_t kDaysPerCycle = 146'097;
inline constexpr int64_t kDaysFromMarchOfYearZero = 719'468;

constexpr int64_t days_from_civil(CivilDate date) {
  const bool before_march = date.month <= 2;
  const int64_t year = date.year - (before_march ? 1 : 0);
  const int64_t years = floor_mod(year, 400);
  const int months = date.month + (before_march ? 9 : -3);
  const int64_t in_cycle =
      (years * 365) + (years / 4) - (years / 100) + (((153 * months) + 2) / 5) + date.day - 1;
  return (floor_div(year, 400) * kDaysPerCycle) + in_cycle - kDaysFromMarchOfYearZero;
}

constexpr CivilDate civil_from_days(int64_t days) {
  days += kDaysFromMarchOfYearZero;
  const auto in_cycle = static_cast<uint32_t>(floor_mod(days, kDaysPerCycle));
  const uint32_t centuries = ((4 * in_cycle) + 3) / kDaysPerCycle;
  const uint32_t in_century = in_cycle - (centuries * 36'524);
  const uint32_t years = ((4 * in_century) + 3) / 1'461;
  const uint32_t in_year = in_century - (years * 1'461 / 4);
  const uint32_t months = ((5 * in_year) + 2) / 153;
  const bool before_march = months >= 10;
  return {(floor_div(days, kDaysPerCycle) * 400) + (centuries * 100) + years + before_march,
          static_cast<int>(months) + (before_march ? -9 : 3),
          static_cast<int>(in_year - (((153 * months) + 2) / 5)) + 1};
}

/// Nothing if there is no such day, or a DATE cannot hold it.
constexpr std::optional<int32_t> checked_date(int64_t year, int64_t month, int64_t day) {
  if (!is_real_day(year, month, day) || year < -kInfiniteDate || year > kInfiniteDate) {
    return std::nullopt;
  }
  const int64_t days = days_from_civil({year, static_cast<int>(month), static_cast<int>(day)});
  if (days <= -kInfiniteDate || days >= kInfiniteDate) {
    return std::nullopt;
  }
  return static_cast<int32_t>(days);
}

/// The instant `micros` after the start of a day, or nothing if a TIMESTAMP cannot hold it.
constexpr std::optional<int64_t> checked_timestamp(int64_t days, int64_t micros) {
  int64_t result = 0;
  if (__builtin_mul_overflow(days, kMicrosPerDay, &result) ||
      __builtin_add_overflow(result, micros, &result) || !is_finite_timestamp(result)) {
    return std::nullopt;
  }
  return result;
}

/// A TIMESTAMP and further nanoseconds as a TIMESTAMP_NS, or nothing if that cannot hold it.
constexpr std::optional<int64_t> checked_nanos(int64_t micros, int nanos = 0) {
  int64_t result = micros;
  if (is_finite_timestamp(micros) &&
      (__builtin_mul_overflow(micros, 1000, &result) ||
       __builtin_add_overflow(result, nanos, &result) || !is_finite_timestamp(result))) {
    return std::nullopt;
  }
  return result;
}

/// Toward 1970, as in DuckDB.
constexpr int64_t micros_of_nanos(int64_t nanos) {
  return is_finite_timestamp(nanos) ? nanos / 1000 : nanos;
}

/// A field of a date, or a unit of time.
enum class DatePart : uint8_t {
  Millennium,
  Century,
  Decade,
  Year,
  Quarter,
  Month,
  Week,
  Day,
  Hour,
  Minute,
  Second,
  Millisecond,
  Microsecond,
  DayOfWeek,
  IsoDayOfWeek,
  DayOfYear,
  IsoYear,
  YearWeek,
  Era,
  Epoch,
  Julian,
};

/// Takes each of DuckDB's spellings, in any case.
std::optional<DatePart> parse_date_part(std::string_view name);

}  // namespace tenon
