#pragma once

#include "planner/planner.h"

namespace tenon::plan {

/// The plan before any rule: a route for the driving rows, and a pipeline for each side, which
/// stores just what is read of it. Each conjunct is in its place.
Plan lower(const bound::Query& query, const bound::Select& select, const PlanOptions& options = {});

}  // namespace tenon::plan
