#pragma once

#include "binder/expr.h"
#include "binder/resolve/budget.h"
#include "binder/resolve/references.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// Of the `text` of a Compare or an Any.
CompareOp compare_op(std::string_view name);

/// The `x` of `x.f()`, or null if the call has none.
ExprPtr receiver_of(const ast::Expr& call, const Names& names);

ExprPtr bind_expression(const ast::Expr& expr, const Names& names, Budget& budget);

}  // namespace tenon::resolve
