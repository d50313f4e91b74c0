#pragma once

#include "planner/plan.h"

namespace tenon::plan {

/// Throws error[internal] unless the parts of the plan fit together: each index leads somewhere,
/// each side is built once and before it is probed, and each expression reads only what is there.
void verify(const Plan& plan);

}  // namespace tenon::plan
