#include "functions/range.h"

#include <algorithm>
#include <array>

#include "common/text/numbers.h"

namespace tenon {

bool is_exact(const Type& type) {
  return type.id == TypeId::Boolean || type.is_integer() || type.id == TypeId::Decimal;
}

Range range_of(const Type& type) {
  if (type.id == TypeId::Boolean) {
    return {0, 1};
  }
  if (type.id == TypeId::Decimal) {
    return {1 - kPowersOfTen[type.width], kPowersOfTen[type.width] - 1};
  }
  const size_t bits =
      type.is_integer() || type.id == TypeId::Date ? 8 * size_of(type.storage()) : 128;
  if (type.is_unsigned()) {
    return {0, (Int128{1} << bits) - 1};
  }
  const auto high = static_cast<Int128>((UInt128{1} << (bits - 1)) - 1);
  return {-high - 1, high};
}

std::optional<Range> range_of_sum(Range left, Range right) {
  Range sum;
  if (__builtin_add_overflow(left.low, right.low, &sum.low) ||
      __builtin_add_overflow(left.high, right.high, &sum.high)) {
    return std::nullopt;
  }
  return sum;
}

std::optional<Range> range_of_difference(Range left, Range right) {
  Range difference;
  if (__builtin_sub_overflow(left.low, right.high, &difference.low) ||
      __builtin_sub_overflow(left.high, right.low, &difference.high)) {
    return std::nullopt;
  }
  return difference;
}

std::optional<Range> range_of_product(Range left, Range right) {
  std::array<Int128, 4> corners{};
  for (size_t corner = 0; corner < corners.size(); ++corner) {
    if (__builtin_mul_overflow(corner < 2 ? left.low : left.high,
                               corner % 2 == 0 ? right.low : right.high, &corners[corner])) {
      return std::nullopt;
    }
  }
  return Range{std::ranges::min(corners), std::ranges::max(corners)};
}

std::optional<Int128> shift_decimal(Int128 value, int places) {
  if (places >= 0) {
    const bool overflows = __builtin_mul_overflow(value, kPowersOfTen[places], &value);
    return overflows ? std::nullopt : std::optional(value);
  }
  const Int128 unit = kPowersOfTen[-places];
  const Int128 rest = value % unit;
  return (value / unit) + (rest >= unit / 2 ? 1 : 0) - (rest <= -unit / 2 ? 1 : 0);
}

}  // namespace tenon
