#pragma once

#include "planner/staging/rows.h"

/// Turning a join whose right side reads its left into one whose sides are independent.
namespace tenon::plan {

/// A join without its left side, and what must be done to its rows.
struct Decorrelated {
  bound::Join join;
  std::vector<ExprPtr> conditions;
  ColumnMap definitions;
};

/// Refuses a conjunct of a correlated WHERE that reads one side and can trap, as in an ON.
void check_correlated_traps(const bound::Query& query, const bound::FromPtr& right);

/// For a right side that only selects from the items of lists: a join that unnests them.
std::optional<Decorrelated> join_items(bound::Query& query, const bound::Join& join);

/// Moves what reads the left side into the join, if it can. The left rows then stream through it.
std::optional<Decorrelated> pull_correlation(bound::Query& query, bound::Join join);

/// Works for any right side, but needs all left rows first: the right side is computed once for
/// each row of `domain`. That offers the distinct values of `outer`, in their order.
bound::Join push_domain(bound::Query& query, bound::Join join, std::span<const ExprPtr> outer,
                        const bound::FromPtr& domain);

}  // namespace tenon::plan
