#pragma once

#include "binder/expr.h"
#include "functions/function.h"

namespace tenon {

/// What is known of `expr` as an argument: its type, its bounds, and its value if it is constant.
Argument argument_of(const Expr& expr);

/// The site of a Call, a Cast or a TryCast. `find_trap` and the generated code both go by it.
CallSite site_of(const Expr& expr);

}  // namespace tenon
