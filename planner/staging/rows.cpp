#include "planner/staging/rows.h"

#include <algorithm>

#include "binder/call_site.h"
#include "binder/typing.h"
#include "planner/conjuncts.h"

namespace tenon::plan {

bound::FromPtr Rows::as_from(const bound::Query& query, std::string alias) const {
  if (where() == nullptr && definitions.empty()) {
    return from;
  }
  std::vector<ExprPtr> columns = bound::offered_columns(query.relations, *from);
  bound::Select select{from, where(), bound::as_outputs(columns)};
  for (const auto& [id, value] : definitions) {
    columns.push_back(make_column(id, value->type, "subquery"));
    select.outputs.push_back({"subquery", value});
  }
  return bound::make_subquery(std::move(select), columns, from->span, std::move(alias));
}

Spine::Spine(bound::FromPtr from) : first(std::move(from)) {
  while (const auto* join = std::get_if<bound::Join>(&first->node)) {
    joins.push_back(first);
    first = join->left;
  }
  std::ranges::reverse(joins);
}

bound::FromPtr joined_to(bound::FromPtr left, bound::Join join) {
  const Span span = {std::min(left->span.begin, join.right->span.begin),
                     std::max(left->span.end, join.right->span.end)};
  join.left = std::move(left);
  return bound::make_from(std::move(join), span);
}

std::vector<ExprPtr> terms_of(std::span<const ExprPtr> conditions) {
  std::vector<ExprPtr> terms;
  for (const ExprPtr& condition : conditions) {
    std::ranges::transform(split_conjuncts(condition, Clause::Where), std::back_inserter(terms),
                           &Conjunct::expr);
  }
  return terms;
}

bool is_plain_inner(const bound::Join& join) {
  return join.kind == JoinKind::Inner && join.form == bound::JoinForm::Plain &&
         join.pick == bound::Pick::All;
}

bool has_stream(const bound::Query& query, const bound::FromPtr& from) {
  bool found = false;
  bound::for_each_node(from, [&](const bound::From& node) {
    const auto* scan = std::get_if<bound::Scan>(&node.node);
    found = found || (scan != nullptr && query.relations[scan->relation].is_stream);
  });
  return found;
}

/// One that has a value for no rows is never NULL.
ExprPtr or_of_no_rows(const ExprPtr& result, const bound::AggregateCall& call) {
  const Aggregate& aggregate = *call.call->function->aggregate;
  const std::vector<char> untouched(aggregate.state_bytes());
  const std::optional<Datum> value = aggregate.finish(site_of(*call.call), untouched.data());
  return value ? make_call("coalesce", {result, make_constant(Value(result->type, *value))},
                           result->span)
               : result;
}

}  // namespace tenon::plan
