#include <algorithm>

#include "binder/expr_facts.h"
#include "planner/rules/rules.h"

namespace tenon::plan {
namespace {

Index::Bound bound_of(const Comparison& comparison, bool may_be_open) {
  const bool strict = comparison.op == CompareOp::Less || comparison.op == CompareOp::Greater;
  return {comparison.build, strict, may_be_open};
}

Index index_for(const Join& join) {
  Index index;
  for (const Comparison& key : join.keys) {
    index.keys.push_back({key.build, key.op == CompareOp::NotDistinct});
  }
  if (join.asof) {
    index.order = Index::Order{join.asof->build, join.asof->op};
  }
  index.network = join.network ? join.network->build : nullptr;
  if (const auto& range = join.range) {
    index.bounds = Index::Bounds{bound_of(range->low, range->low_may_be_open),
                                 bound_of(range->high, range->high_may_be_open),
                                 same_expr(*range->low.probe, *range->high.probe)};
  }
  index.only_asked = (join.kind == JoinKind::Semi || join.kind == JoinKind::Anti ||
                      join.pick == bound::Pick::Any) &&
                     join.residuals.empty();
  return index;
}

}  // namespace

void choose_indexes(const bound::Query& query, Plan& plan) {
  for (const Join& join : plan.joins) {
    Side& side = plan.sides[join.side];
    side.index = index_for(join);
    // Too many rows for a key are then found as the table loads, before any output.
    const bool all_match = std::ranges::all_of(join.residuals, &Conjunct::stands_for_filter);
    if (!side.stream && side.keeps == Keeps::All && !side.index.only_asked && all_match &&
        join.pick == bound::Pick::All && !join.is_implied) {
      side.index.max_rows_for_key = query.settings.max_fan_out;
    }
  }
}

}  // namespace tenon::plan
