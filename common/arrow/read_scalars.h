#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "common/arrow/bits.h"
#include "common/arrow/field_layout.h"
#include "common/text/numbers.h"
#include "common/value.h"

/// Single values of Arrow arrays that have no children. A `slot` includes the array's offset.
namespace tenon::arrow_c {

template <typename T>
T load(const void* buffer, size_t slot) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(buffer) + (slot * sizeof(T)),
              sizeof(T));
  return value;
}

/// An offset or a list's size, which has 4 or 8 bytes.
inline int64_t load_offset(const void* buffer, size_t size, size_t slot) {
  return size == 4 ? load<int32_t>(buffer, slot) : load<int64_t>(buffer, slot);
}

/// A dictionary index or a run's end. A negative one comes out too large for any array.
inline size_t integer_at(const Format& format, const ArrowArray& array, size_t slot) {
  const void* values = array.buffers[1];
  const bool is_unsigned = format.type.is_unsigned();
  switch (format.size) {
    case 1:
      return is_unsigned ? load<uint8_t>(values, slot) : load<int8_t>(values, slot);
    case 2:
      return is_unsigned ? load<uint16_t>(values, slot) : load<int16_t>(values, slot);
    case 4:
      return is_unsigned ? int64_t{load<uint32_t>(values, slot)} : load<int32_t>(values, slot);
    default:
      return load<uint64_t>(values, slot);
  }
}

/// Arrow holds a UUID's highest digit first.
inline UInt128 swap_bytes(UInt128 value) {
  return (UInt128{std::byteswap(static_cast<uint64_t>(value))} << 64) |
         std::byteswap(static_cast<uint64_t>(value >> 64));
}

// Each throws error[input].
[[noreturn]] void fail_too_fine(std::string_view what, int64_t nanos);
[[noreturn]] void fail_out_of_range(Int128 value, std::string_view unit, const Type& type);
[[noreturn]] void fail_partial_day(int64_t millis);
[[noreturn]] void fail_bad_offset();

std::string_view bytes_at(const Format& format, const ArrowArray& array, size_t slot);

inline int64_t nanos_to_micros(std::string_view what, int64_t nanos) {
  if (nanos % 1000 != 0) {
    fail_too_fine(what, nanos);
  }
  return nanos / 1000;
}

template <int64_t kFactor>
int64_t scaled_to_micros(int64_t count, std::string_view unit, const Type& type) {
  int64_t micros = 0;
  if (__builtin_mul_overflow(count, kFactor, &micros)) {
    // The largest count and its negation are the infinities in every unit.
    if (count != INT64_MAX && count != -INT64_MAX) {
      fail_out_of_range(count, unit, type);
    }
    return count;
  }
  return micros;
}

inline int32_t millis_to_days(int64_t millis) {
  if (millis % kMillisPerDay != 0) {
    fail_partial_day(millis);
  }
  if (!std::in_range<int32_t>(millis / kMillisPerDay)) {
    fail_out_of_range(millis, "milliseconds", TypeId::Date);
  }
  return static_cast<int32_t>(millis / kMillisPerDay);
}

template <typename Use>
auto with_decimal_reader(const Format& format, const void* values, Use use) {
  const auto read = [&format, values, bound = kPowersOfTen[format.type.width]](size_t slot) {
    const Int128 value =
        format.size == 16 ? load<Int128>(values, slot) : load_offset(values, format.size, slot);
    if (value >= bound || value <= -bound) {
      fail_out_of_range(value, "unscaled", format.type);
    }
    return value;
  };
  if (format.type.storage() == Storage::Int128) {
    return use(read);
  }
  return use([read](size_t slot) { return static_cast<int64_t>(read(slot)); });
}

/// Calls `use(read)`, where `read(slot)` gives a value of a fixed-width layout other than Plain as
/// the C++ type of its Storage. So a loop in `use` is compiled once for each layout.
template <typename Use>
auto with_reader(const Format& format, const void* values, Use use) {
  const auto count = [values](size_t slot) { return load<int64_t>(values, slot); };
  const Type& type = format.type;
  switch (format.layout) {
    case Layout::Bits:
      return use([=](size_t slot) { return static_cast<uint8_t>(bit_at(values, slot)); });
    case Layout::Seconds:
      return use([&](size_t i) { return scaled_to_micros<1'000'000>(count(i), "seconds", type); });
    case Layout::Millis:
      return use([&](size_t i) { return scaled_to_micros<1000>(count(i), "milliseconds", type); });
    case Layout::Nanos:
      return use([=](size_t slot) {
        const int64_t nanos = count(slot);
        const bool is_infinite = nanos == INT64_MAX || nanos == -INT64_MAX;
        return is_infinite ? nanos : nanos_to_micros("timestamp", nanos);
      });
    case Layout::DateMillis:
      return use([=](size_t slot) { return millis_to_days(count(slot)); });
    case Layout::Uuid:
      return use([=](size_t slot) { return swap_bytes(load<UInt128>(values, slot)); });
    case Layout::Months:
      return use([=](size_t slot) { return Interval{.months = load<int32_t>(values, slot)}; });
    case Layout::DayMillis:
      return use([=](size_t slot) {
        const auto value = load<ArrowDayMillis>(values, slot);
        return Interval{.days = value.days, .micros = int64_t{value.millis} * 1000};
      });
    case Layout::MonthDayNano:
      return use([=](size_t slot) {
        const auto value = load<ArrowMonthDayNano>(values, slot);
        return Interval{value.months, value.days, nanos_to_micros("interval", value.nanos)};
      });
    default:
      return with_decimal_reader(format, values, use);
  }
}

}  // namespace tenon::arrow_c
