#pragma once

#include "binder/bound_query.h"
#include "planner/plan.h"

namespace tenon::plan {

struct PlanOptions {
  /// Adds what is needed to tell why a probe missed.
  bool diagnose_misses = false;
  /// See Source::as_given.
  bool reads_as_given = false;
};

/// `select` may only scan, join, filter and limit. planner/stages.h takes any query.
Plan make_plan(const bound::Query& query, const bound::Select& select,
               const PlanOptions& options = {});

}  // namespace tenon::plan
