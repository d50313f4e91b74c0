#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "common/text/numbers.h"

/// Short cuts to the text of common/text/numbers.h for the most usual numbers. They have no branch
/// on the number of digits, and may write eight bytes past the end that they return.
namespace tenon::io {

inline constexpr uint64_t kEightDigits = 100'000'000;
inline constexpr uint64_t kAsciiZeros = 0x3030'3030'3030'3030;

/// One byte for each digit of a number below 10^8, the first digit in the lowest byte. Each step
/// halves every lane at once, dividing by a multiplication and a shift.
inline uint64_t spread_digits(uint64_t value) {
  const uint64_t fours = (value / 10'000) | ((value % 10'000) << 32);
  const uint64_t hundreds = ((fours * 10'486) >> 20) & 0x0000'007F'0000'007F;
  const uint64_t twos = hundreds | ((fours - (hundreds * 100)) << 16);
  const uint64_t tens = ((twos * 103) >> 10) & 0x000F'000F'000F'000F;
  return tens | ((twos - (tens * 10)) << 8);
}

inline void store_digits(uint64_t digits, char* out) {
  digits |= kAsciiZeros;
  std::memcpy(out, &digits, sizeof digits);
}

/// A number below 10^8, as `spread_digits` gives it.
inline char* write_digits(uint64_t digits, char* out) {
  const int zeros = std::countr_zero(digits | (uint64_t{1} << 56)) / 8;
  store_digits(digits >> (8 * zeros), out);
  return out + (8 - zeros);
}

inline char* write_short(uint64_t value, char* out) {
  return write_digits(spread_digits(value), out);
}

inline char* write_long(uint64_t value, char* out) {
  const uint64_t high = value / kEightDigits;
  if (high < kEightDigits) {
    out = write_short(high, out);
  } else {
    out = write_short(high / kEightDigits, out);
    store_digits(spread_digits(high % kEightDigits), out);
    out += 8;
  }
  store_digits(spread_digits(value % kEightDigits), out);
  return out + 8;
}

inline char* write_unsigned(uint64_t value, char* out) {
  return value < kEightDigits ? write_short(value, out) : write_long(value, out);
}

inline char* write_signed(int64_t value, char* out) {
  *out = '-';
  const auto bits = static_cast<uint64_t>(value);
  return write_unsigned(value < 0 ? 0 - bits : bits, out + (value < 0 ? 1 : 0));
}

/// `magnitude * kScale`, if that is a whole number which gives `magnitude` back; else -1.
template <int64_t kScale>
int64_t scaled_exactly(double magnitude) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the next line checks the result.
  const auto scaled = static_cast<int64_t>((magnitude * kScale) + 0.5);
  return static_cast<double>(scaled) / kScale == magnitude ? scaled : -1;
}

/// The point and `digits` as `spread_digits` gives them, without the zeros after the first.
inline char* write_fraction(uint64_t digits, char* out) {
  *out++ = '.';
  store_digits(digits, out);
  return out + (8 - (std::countl_zero(digits | 1) / 8));
}

/// The same digits, with a point before the last two.
inline char* write_hundredths(uint64_t digits, char* out) {
  const int zeros = std::countr_zero(digits | (uint64_t{1} << 40)) / 8;
  store_digits(digits >> (8 * zeros), out);
  return write_fraction(digits >> 48, out + (6 - zeros));
}

/// No two decimals of up to 15 digits round to the same double. So if a whole number of hundredths
/// or millionths below 10^14 rounds to `value`, that is its shortest text, and no search is needed.
inline char* write_double(double value, char* out) {
  constexpr double kLeastWithoutExponent = 1e-4;
  const double magnitude = std::fabs(value);
  if (!(magnitude < 1e8) || (magnitude < kLeastWithoutExponent && magnitude != 0)) {
    return format_double(value, out);
  }
  *out = '-';
  char* start = out + (std::signbit(value) ? 1 : 0);
  // Most prices fit in one word of digits.
  if (const uint64_t hundredths = scaled_exactly<100>(magnitude); hundredths < kEightDigits) {
    return write_hundredths(spread_digits(hundredths), start);
  }
  const int64_t millionths = scaled_exactly<1'000'000>(magnitude);
  if (millionths < 0) {
    return format_double(value, out);
  }
  return write_fraction(spread_digits(millionths % 1'000'000) >> 16,
                        write_short(millionths / 1'000'000, start));
}

}  // namespace tenon::io
