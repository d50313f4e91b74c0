#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/value.h"

/// Dates, timestamps and intervals to and from text, by type. Each `format_` function writes at
/// `out`, which has room for kLongestFixedText, and returns the end.
namespace tenon {

/// Ignores whatever follows the date, unless it is a digit.
std::optional<int32_t> parse_date(std::string_view text);
/// Ignores an offset from UTC.
std::optional<int64_t> parse_timestamp(std::string_view text);
/// Text that has neither an offset from UTC nor the name of a zone is in `zone`, or else in UTC.
std::optional<int64_t> parse_timestamptz(std::string_view text, const Zone* zone = nullptr);

/// Applies an offset from UTC.
std::optional<int64_t> parse_timestamp_ns(std::string_view text);

/// Ignores whatever follows the seconds. It takes a whole timestamp too.
std::optional<int64_t> parse_time(std::string_view text);
std::optional<Interval> parse_interval(std::string_view text);

char* format_date(int32_t days, char* out);
char* format_timestamp(int64_t micros, char* out);
char* format_timestamptz(int64_t micros, const Zone* zone, char* out);
char* format_timestamp_ns(int64_t nanos, char* out);

/// `+02`, `-03:30`, for microseconds east of UTC.
char* format_offset(int64_t offset, char* out);
char* format_interval(Interval interval, char* out);

/// `HH:MM:SS[.ffffff]`
char* format_clock(uint64_t micros, char* out);

}  // namespace tenon
