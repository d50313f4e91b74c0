#include "planner/probe_order.h"

#include <algorithm>

#include "binder/expr_facts.h"
#include "planner/conjuncts.h"
#include "planner/lookup.h"

namespace tenon::plan {
namespace {

const Join& join_of(const Plan& plan, const Step& probe) {
  return plan.joins[std::get<Probe>(probe).join];
}

bool can_move(const Plan& plan, const Step& step, const std::vector<ProbeEstimate>& estimates) {
  bool can_trap = false;
  for_each_expr(plan, step, [&](const ExprPtr& expr) { can_trap |= find_trap(*expr) != nullptr; });
  return std::holds_alternative<Probe>(step) && estimates[join_of(plan, step).side].single_match &&
         !can_trap;
}

bool reads_from(const Plan& plan, const Step& reader, const Step& earlier) {
  ColumnMap reads;
  for_each_expr(plan, reader, [&](const ExprPtr& expr) { add_reads(expr, reads); });
  return std::ranges::any_of(plan.sides[join_of(plan, earlier).side].stored,
                             [&](const Stored& stored) { return reads.contains(stored.column); });
}

double gain_of(const Plan& plan, const Step& step, const std::vector<ProbeEstimate>& estimates) {
  const Join& join = join_of(plan, step);
  const ProbeEstimate& estimate = estimates[join.side];
  const bool drops_misses = join.kind == JoinKind::Inner || join.kind == JoinKind::Semi;
  // A key without a row is still likelier to be dropped than under LEFT.
  constexpr double kLeastDropped = 0.01;
  return drops_misses ? std::max(1 - estimate.kept, kLeastDropped) / estimate.cost : 0;
}

}  // namespace

void order_probes(const Plan& plan, Pipeline& pipeline,
                  const std::vector<ProbeEstimate>& estimates) {
  // A miss is laid to the first join as written that had it, and waits there. A TTL counts probes
  // as written.
  if (plan.diagnoses_misses || std::ranges::any_of(plan.joins, &Join::diagnosed) ||
      std::ranges::any_of(plan.sides, has_ttl)) {
    return;
  }
  std::vector<Step>& steps = pipeline.steps;
  for (size_t next = 1; next < steps.size(); ++next) {
    for (size_t place = next; place > 0; --place) {
      const Step& step = steps[place];
      const Step& before = steps[place - 1];
      if (!can_move(plan, step, estimates) || !can_move(plan, before, estimates) ||
          reads_from(plan, step, before) ||
          gain_of(plan, step, estimates) <= gain_of(plan, before, estimates)) {
        break;
      }
      std::swap(steps[place], steps[place - 1]);
    }
  }
}

}  // namespace tenon::plan
