#pragma once

#include <functional>
#include <map>
#include <vector>

#include "binder/expr_facts.h"
#include "planner/plan.h"

/// Taking conditions apart, and asking what they read.
namespace tenon::plan {

/// The operation of `expr` that can raise, or null.
ExprPtr trap_in(const ExprPtr& expr);
/// `expr`, or TRY of it if it can raise.
ExprPtr without_traps(const ExprPtr& expr);

/// The conjuncts of `condition`, which may be null. What every branch of an OR demands is one too.
std::vector<Conjunct> split_conjuncts(const ExprPtr& condition, Clause clause);

/// Whether `condition` cannot be true when the chosen columns are all NULL.
bool rejects_null(const Expr& condition, const std::function<bool(ColumnId)>& is_null);

/// The operator that says the same with its operands swapped.
CompareOp mirrored(CompareOp op);
bool is_equality(CompareOp op);
bool is_inequality(CompareOp op);
/// Whether `op` is `>` or `>=`.
bool is_greater(CompareOp op);

/// Whether `expr` casts a timestamp to one that tells the same time, and no less finely.
bool keeps_time(const Expr& expr);
/// Whether it casts a TIMESTAMP_NS to a TIMESTAMP.
bool cuts_nanoseconds(const Expr& expr);

/// Whether `expr` is this timestamp column, under casts that keep its time.
bool is_time_column(const Expr& expr, ColumnId column);

}  // namespace tenon::plan
