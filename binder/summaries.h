#pragma once

#include "binder/tree.h"

/// DISTINCT and the set operations, in terms of groupings, windows and joins.
namespace tenon::bound {

/// Adds `value` to the keys unless it is one, and gives its result.
ExprPtr add_key(std::vector<Group::Key>& keys, const ExprPtr& value, NewColumns columns);
/// A key that is a column of the input stays that column. One of an outer query must not, or the
/// group would hide it.
FromPtr make_group(Group group, Span span, NewColumns columns);
/// `expr` with the result of each key in place of its value.
ExprPtr over_keys(const ExprPtr& expr, std::span<const Group::Key> keys);

/// The first row of `select`, which has no LIMIT, for each value of `on`, or else of its outputs.
Select distinct_rows(Select select, std::span<const ExprPtr> on, NewColumns columns);

/// For rows of which only the first by `order` counts in each partition: `rows` without the matches
/// of its last join that cannot be first, if that is a join by `<<=` or `>>=`.
FromPtr with_best_matches(const Select& rows, std::span<const ExprPtr> partition,
                          std::span<const OrderKey> order);

/// A select of all that `select` gives, through a subquery with new columns.
Select wrapped(Select select, NewColumns columns);

/// Adds `row_number() OVER (PARTITION BY partition ORDER BY order)` to the rows, and gives it.
ExprPtr number_rows(Select& rows, std::vector<ExprPtr> partition, std::vector<OrderKey> order,
                    NewColumns columns);

/// The outputs of all operands have the same types. The result has the names of the first.
Select union_all(std::vector<Select> operands, NewColumns columns);
/// INTERSECT for JoinKind::Semi, and EXCEPT for Anti.
Select rows_in_common(Select left, Select right, JoinKind kind, bool all, NewColumns columns);

}  // namespace tenon::bound
