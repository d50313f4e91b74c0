#pragma once

#include <vector>

#include "binder/resolve/budget.h"
#include "binder/resolve/references.h"
#include "frontend/ast.h"

/// The calls that need more of their arguments than values: names, a lambda, or a type in a string.
namespace tenon::resolve {

/// Null if `call` is none of them. `args` are bound, a receiver included.
ExprPtr bind_nested_call(const ast::Expr& call, const std::vector<ExprPtr>& args,
                         const Names& names);

/// For a call whose last argument is a lambda.
ExprPtr bind_lambda_call(const ast::Expr& call, const Names& names, Budget& budget);

}  // namespace tenon::resolve
