#pragma once

#include "binder/bound_query.h"
#include "planner/plan.h"

namespace tenon::plan {

/// Sets Source::as_given, and puts first the filters that have the least to fetch.
void read_as_given(const bound::Query& query, Plan& plan);

}  // namespace tenon::plan
