#pragma once

#include "binder/expr.h"
#include "binder/resolve/budget.h"
#include "binder/resolve/references.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// Of the `text` of a Compare or an Any.
CompareOp compare_op(std::string_view name);

ExprPtr bind_expression(const ast::Expr& expr, const Names& names, Budget& budget);

}  // namespace tenon::resolve
