#include "planner/probe_order.h"

#include <algorithm>

#include "binder/expr_facts.h"
#include "planner/conjuncts.h"
#include "planner/lowering/lowering.h"

namespace tenon::plan {
namespace {

bool can_move(const Plan& plan, const Step& step, const std::vector<ProbeEstimate>& estimates) {
  const auto* probe = std::get_if<Probe>(&step);
  bool can_trap = false;
  for_each_expr(plan, step, [&](const ExprPtr& expr) { can_trap |= find_trap(*expr) != nullptr; });
  return probe != nullptr && estimates[probe->side].single_match && !can_trap;
}

bool reads_from(const Plan& plan, const Step& reader, const Step& earlier) {
  ColumnMap reads;
  for_each_expr(plan, reader, [&](const ExprPtr& expr) { add_reads(expr, reads); });
  return std::ranges::any_of(plan.sides[std::get<Probe>(earlier).side].stored,
                             [&](const Stored& stored) { return reads.contains(stored.column); });
}

double gain_of(const Plan& plan, const Step& step, const std::vector<ProbeEstimate>& estimates) {
  const size_t side = std::get<Probe>(step).side;
  const bool drops_misses =
      plan.sides[side].kind == JoinKind::Inner || plan.sides[side].kind == JoinKind::Semi;
  // A key without a row is still likelier to be dropped than under LEFT.
  constexpr double kLeastDropped = 0.01;
  return drops_misses ? std::max(1 - estimates[side].kept, kLeastDropped) / estimates[side].cost
                      : 0;
}

}  // namespace

void order_probes(const Plan& plan, Pipeline& pipeline,
                  const std::vector<ProbeEstimate>& estimates) {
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
