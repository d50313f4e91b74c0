#pragma once

#include <expected>
#include <optional>

#include "functions/function.h"

/// The cast matrix.
namespace tenon {

/// Null if no value of `from` can become a `to`.
Native find_cast(const Type& from, const Type& to);

/// Fills in the rest of a site that has its argument and its result's type.
void specialise_cast(CallSite& site);

/// Whether a value of `from` is, byte for byte, that of `to`.
bool cast_changes_nothing(const Type& from, const Type& to);

/// A cast that a native applies to a part of its argument.
class Caster {
 public:
  Caster(const Type& from, const Type& to, bool tries = false);

  bool traps() const { return site_.traps; }

  /// Nothing for NULL, and a reason for a trap. It throws what no TRY may hide.
  std::expected<std::optional<Datum>, const char*> apply(CallContext& context, Datum value) const;

 private:
  CallSite site_;
  Native native_;
};

/// Whether two values of `from` can become one.
bool cast_loses_digits(const Argument& from, const Type& to);

/// The double nearest to 10^`exponent`, for an exponent of 0 to 38.
double double_power_of_ten(int exponent);

}  // namespace tenon
