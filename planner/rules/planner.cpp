#include "planner/planner.h"

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "planner/lowering/lowering.h"
#include "planner/rules/key_checks.h"
#include "planner/rules/ranges.h"
#include "planner/rules/shapes.h"
#include "planner/rules/streams.h"
#include "planner/rules/two_way.h"

namespace tenon::plan {
namespace {

void warn_of_key_cast(const Side& side, const Expr& key, std::vector<std::string>& warnings) {
  if (key.kind != ExprKind::Cast || !key.implicit) {
    return;
  }
  const bool can_fail = find_trap(key) == &key;
  if (can_fail || loses_digits(key)) {
    warnings.push_back(fmt::format("a key of {} casts {} from {} to {}, which can {}", side.alias,
                                   to_sql(*key.args[0]), key.args[0]->type.name(), key.type.name(),
                                   can_fail ? "fail" : "lose digits"));
  }
}

}  // namespace

Plan make_plan(const bound::Query& query, const PlanOptions& options) {
  Plan plan = build_pipelines(query, options);
  for (Side& side : plan.sides) {
    side.range = find_range(side);
    for (const Comparison& key : side.keys) {
      warn_of_key_cast(side, *key.probe, plan.warnings);
      warn_of_key_cast(side, *key.build, plan.warnings);
    }
  }
  apply_stream_rules(query, plan);
  plan_two_way(query, plan);
  derive_shapes(query, plan);
  add_key_checks(query, plan);
  if (options.diagnose_misses) {
    add_shadows(query, plan);
  }
  return plan;
}

}  // namespace tenon::plan
