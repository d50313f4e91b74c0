#pragma once

#include <functional>
#include <set>

#include "binder/bound_query.h"
#include "binder/expr_facts.h"

/// Making, walking and rewriting the trees of a bound query. Nodes are immutable and may be shared.
namespace tenon::bound {

/// Gives out the ids of new columns.
class NewColumns {
 public:
  explicit NewColumns(ColumnId& next) : next_(next) {}

  ColumnId next() const { return next_; }
  ExprPtr add(Type type, std::string label, Span span = {});
  /// For the result of `value`, and shown as that.
  ExprPtr add_for(const ExprPtr& value);

 private:
  ColumnId& next_;
};

template <typename Node>
FromPtr make_from(Node node, Span span, std::string alias = {}) {
  return std::make_shared<const From>(From{std::move(node), std::move(alias), span});
}

/// `columns` are Column nodes, one for each output.
FromPtr make_subquery(Select select, std::span<const ExprPtr> columns, Span span,
                      std::string alias);
/// The inner join of `left` with the items of its lists.
FromPtr make_unnest(FromPtr left, Unnest unnest, Span span);

/// Outputs that are named as they are shown.
std::vector<Output> as_outputs(std::span<const ExprPtr> values);
/// Null for none. `conditions` may hold nulls.
ExprPtr conjunction_of(std::vector<ExprPtr> conditions);

using FromMap = std::function<FromPtr(const FromPtr&)>;
using ExprMap = std::function<ExprPtr(const ExprPtr&)>;

/// Each rewrites the expressions that are there, but not the `result` that is made of them.
void map_exprs(AggregateCall& call, const ExprMap& map);
void map_exprs(WindowCall& call, const ExprMap& map);
/// `from` with other inputs and other expressions of its own; itself if none has changed.
FromPtr map_parts(const FromPtr& from, const FromMap& map_input, const ExprMap& map_expr);
/// The same for every expression at any depth.
FromPtr map_deeply(const FromPtr& from, const ExprMap& map);
/// Calls `visit` with `from` and each node below it.
void for_each_node(const FromPtr& from, const std::function<void(const From&)>& visit);

/// The columns that expressions above `from` can read.
std::vector<ColumnId> offered_ids(const From& from);
/// The same as Column nodes.
std::vector<ExprPtr> offered_columns(std::span<const Relation> relations, const From& from);
/// The columns that `from` reads but nothing in it gives: those of an outer query.
ColumnMap outer_reads(const FromPtr& from);

/// `count(DISTINCT x) FILTER (WHERE y > 0)`, and the same with its OVER.
std::string to_sql(const AggregateCall& call);
std::string to_sql(const WindowCall& call);
std::string to_sql(std::span<const OrderKey> order);
/// Its lists.
std::string to_sql(const Unnest& unnest);

}  // namespace tenon::bound
