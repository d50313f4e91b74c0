#pragma once

#include <optional>

#include "common/value.h"

namespace tenon {

/// Bounds, both inclusive, on an integer or an unscaled DECIMAL. They show what cannot overflow.
struct Range {
  Int128 low = 0;
  Int128 high = 0;

  bool contains(Int128 value) const { return low <= value && value <= high; }
  bool contains(Range other) const { return low <= other.low && other.high <= high; }
};

/// Whether the type is BOOLEAN, an integer or a DECIMAL.
bool is_exact(const Type& type);

/// Every value of an exact type, or of a DATE; the widest range for any other type.
Range range_of(const Type& type);

/// Each gives nothing if a bound passes 128 bits.
std::optional<Range> range_of_sum(Range left, Range right);
std::optional<Range> range_of_difference(Range left, Range right);
std::optional<Range> range_of_product(Range left, Range right);

/// `value` times 10^`places`, rounded half away from zero, or nothing if that passes 128 bits.
std::optional<Int128> shift_decimal(Int128 value, int places);

}  // namespace tenon
