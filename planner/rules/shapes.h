#pragma once

#include "planner/plan.h"

namespace tenon::plan {

/// Works out from the declarations how many rows each join, and the query, can give for one.
void derive_shapes(const bound::Query& query, Plan& plan);

}  // namespace tenon::plan
