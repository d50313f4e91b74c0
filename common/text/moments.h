#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

/// Dates and times as files spell them.
namespace tenon {

/// A set of the orders in which three numbers may spell a date.
using DateOrders = uint8_t;
inline constexpr DateOrders kDayFirst = 1;
inline constexpr DateOrders kMonthFirst = 2;
inline constexpr DateOrders kYearFirst = 4;
inline constexpr DateOrders kAnyOrder = 7;

/// A date, perhaps with a time, in every reading that its text allows.
struct Moment {
  /// The orders that give a real date: all of them if the text leaves no doubt, none for
  /// `2026-02-30`.
  DateOrders orders = 0;
  /// Days since 1970 in each order.
  std::array<int32_t, 3> days{};
  /// From midnight, less the offset from UTC.
  int64_t micros = 0;
  /// What the fraction has past its microseconds.
  int nanos = 0;
  /// The text has bare numbers for both day and month, and does not begin with a full year.
  bool order_is_open = false;
  bool has_time = false;
  bool has_zone = false;
  /// It may well be something else, as `1.2.10` or `20260131` may. Inference keeps it as it is.
  bool doubtful = false;

  /// The day, if all the `allowed` orders that fit agree on one.
  std::optional<int32_t> day(DateOrders allowed) const;
};

/// Reads the common spellings: `2026-01-31`, `31/01/2026`, `31 Jan 2026`, `January 31, 2026`,
/// each perhaps with a time such as `T15:04:05.123+01:00` or ` 3:04 PM`.
std::optional<Moment> read_moment(std::string_view text);

/// Reads by a pattern such as `%d/%m/%Y`. A time may follow a pattern that has none.
std::optional<Moment> read_moment(std::string_view text, std::string_view pattern);

bool is_moment_pattern(std::string_view pattern);

}  // namespace tenon
