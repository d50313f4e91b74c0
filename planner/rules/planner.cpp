#include "planner/planner.h"

#include <fmt/format.h>

#include "planner/lowering/lowering.h"
#include "planner/rules/as_given.h"
#include "planner/rules/rules.h"
#include "planner/verify.h"

namespace tenon::plan {

void apply_rule(const Rule& rule, const bound::Query& query, Plan& plan) {
  rule.apply(query, plan);
  try {
    verify(plan);
  } catch (const Error& error) {
    throw Error(ErrorKind::Internal, fmt::format("after the rule {}: {}", rule.name, error.what()));
  }
}

Plan make_plan(const bound::Query& query, const bound::Select& select, const PlanOptions& options) {
  Plan plan = lower(query, select, options);
  verify(plan);
  for (const Rule& rule : kRules) {
    apply_rule(rule, query, plan);
  }
  if (options.reads_as_given) {
    read_as_given(query, plan);
  }
  return plan;
}

}  // namespace tenon::plan
