#include "job/inputs/zone_doubts.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/nested_type.h"
#include "functions/function.h"
#include "planner/lookup.h"
#include "planner/stages.h"

namespace tenon::job {
namespace {

bool is_in_nanos(const Type& type) {
  return type.id == TypeId::TimestampNs;
}

/// Whatever is computed from nanoseconds, even by an earlier stage, is a TIMESTAMP. But a cast that
/// the script has written shows that its author knows the type.
bool may_be_of_nanos(const Expr& time) {
  return time.type.id == TypeId::Timestamp && time.kind != ExprKind::Constant &&
         (time.kind != ExprKind::Cast || time.implicit);
}

bool puts_nanos_in_a_zone(const ExprPtr& expr) {
  const bool is_it = expr->kind == ExprKind::Call && expr->function->name() == "timezone" &&
                     may_be_of_nanos(*expr->args.back());
  return is_it || std::ranges::any_of(expr->args, puts_nanos_in_a_zone);
}

bool puts_any_in_a_zone(const plan::Stage& stage) {
  bool found = false;
  const auto look = [&](const ExprPtr& expr) { found |= puts_nanos_in_a_zone(expr); };
  for (const plan::Pipeline& pipeline : stage.plan.pipelines) {
    for (const plan::Step& step : pipeline.steps) {
      plan::for_each_expr(stage.plan, step, look);
    }
    plan::for_each_expr(stage.plan, pipeline.sink, look);
  }
  return found;
}

}  // namespace

void warn_of_lost_zones(const driver::Query& query, Supervisor& supervisor) {
  for (const bound::Relation& relation : query.bound().relations) {
    const auto column = std::ranges::find_if(
        relation.columns, [](const Field& field) { return has_part(field.type, is_in_nanos); });
    if (relation.inferred && column != relation.columns.end() &&
        (query.bound().settings.zone != nullptr ||
         std::ranges::any_of(query.stages().all, puts_any_in_a_zone))) {
      supervisor.warn(
          fmt::format("\"{}\" of {} has nanoseconds, so it is a TIMESTAMP_NS, which has no zone; "
                      "times that came with an offset are in UTC",
                      column->name, relation.name),
          "declare it TIMESTAMPTZ to take it for an instant, or TIMESTAMP_NS to keep it so");
    }
  }
}

}  // namespace tenon::job
