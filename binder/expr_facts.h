#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "binder/expr.h"

/// What the planner and `explain` ask of an expression.
namespace tenon {

/// Column nodes, or what stands for them, by id.
using ColumnMap = std::map<ColumnId, ExprPtr>;

/// Adds each column that `expr` reads. `expr` may be null.
void add_reads(const ExprPtr& expr, ColumnMap& reads);
ColumnMap reads_of(const ExprPtr& expr);

/// `expr` with each column that has a definition replaced by it.
ExprPtr substitute(const ExprPtr& expr, const ColumnMap& definitions);

/// SQL that a person can read, with no more parentheses than it needs.
std::string to_sql(const Expr& expr);

/// The first operation in `expr` that can raise on some value, or null if none can.
const Expr* find_trap(const Expr& expr);

/// Whether `expr` is NULL when every column that `is_null` selects is NULL. May err to false.
bool propagates_null(const Expr& expr, const std::function<bool(ColumnId)>& is_null);

/// The address and the network of `address <<= network` or `network >>= address`.
std::optional<std::pair<ExprPtr, ExprPtr>> as_containment(const Expr& expr);

/// Whether `now()` is in it.
bool reads_clock(const Expr& expr);

/// Whether two values of the argument of this Cast can become one.
bool loses_digits(const Expr& cast);

/// Whether the two are the same tree, spans aside.
bool same_expr(const Expr& left, const Expr& right);

}  // namespace tenon
