#pragma once

#include <functional>

#include "planner/planner.h"

namespace tenon::plan {

/// Makes Plan::main and the sides that it probes, each storing just what is read of it.
Plan build_pipelines(const bound::Query& query, const PlanOptions& options);

/// In the order of its steps.
std::vector<size_t> sides_probed_by(const Pipeline& pipeline);

/// Calls `visit` with each expression that a step evaluates on the pipeline's own tuples.
void for_each_expr(const Plan& plan, const Step& step,
                   const std::function<void(const ExprPtr&)>& visit);

}  // namespace tenon::plan
