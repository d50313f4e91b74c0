#pragma once

#include "planner/plan.h"

namespace tenon::plan {

/// If the plan has a two-way join, checks it, finds its time bound, and adds its other routes.
void plan_two_way(const bound::Query& query, Plan& plan);

}  // namespace tenon::plan
