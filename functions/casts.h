#pragma once

#include "functions/function.h"

/// The cast matrix, for every type but Nested.
namespace tenon {

/// Null if no value of `from` can become a `to`.
Native find_cast(const Type& from, const Type& to);

/// Fills in the rest of a site that has its argument and its result's type.
void specialise_cast(CallSite& site);

/// Whether two values of `from` can become one.
bool cast_loses_digits(const Argument& from, const Type& to);

/// The double nearest to 10^`exponent`, for an exponent of 0 to 38.
double double_power_of_ten(int exponent);

}  // namespace tenon
