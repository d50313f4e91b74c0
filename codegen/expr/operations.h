#pragma once

#include <optional>
#include <span>

#include "codegen/expr/emitter.h"
#include "codegen/ir/numeric.h"
#include "functions/function.h"

/// The functions and casts that are written as IR. None of them branches, and each is safe on
/// whatever lies behind a NULL; the caller combines validity and acts on `fails`.
namespace tenon::codegen {

struct Computed {
  Val data;
  /// A Bool. Absent, or ignored, at a site that cannot trap.
  Val fails;
  /// A Bool: the result is NULL though no argument is. May be absent.
  Val is_null;
};

/// Each gives nothing where it leaves the site to its native.
std::optional<Computed> emit_operation(Inline operation, const CallSite& site,
                                       std::span<const SqlValue> args);
std::optional<Computed> emit_cast(const CallSite& site, Val value);

/// `greatest` or `least`, which pass over NULLs.
SqlValue emit_extreme(Inline operation, const Type& type, std::span<const SqlValue> args);

inline Sign sign_of(const Type& type) {
  const bool is_unsigned =
      type.is_unsigned() || type.id == TypeId::Boolean || type.id == TypeId::Uuid;
  return is_unsigned ? Sign::Unsigned : Sign::Signed;
}

/// Whether `value`, which is known to lie in `known`, lies outside `allowed`.
Val emit_outside(Val value, Sign sign, Range known, Range allowed);

}  // namespace tenon::codegen
