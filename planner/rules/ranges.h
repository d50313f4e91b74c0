#pragma once

#include "planner/plan.h"

namespace tenon::plan {

/// Two residuals of a join with a table that bound its rows from both ends, if there are such.
std::optional<Range> find_range(const Side& side);

}  // namespace tenon::plan
