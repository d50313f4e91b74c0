#pragma once

#include "binder/bound_query.h"
#include "runtime/checkpoint/outline.h"

namespace tenon::driver {

/// Outline::printed, by which a checkpoint knows the very query that wrote it. It comes from the
/// bound query, so spacing, comments, options and the planner's choices are no part of it.
/// Checkpoints hold these texts: they must stay the same from release to release.
runtime::Traits fingerprint_of(const bound::Query& query);

}  // namespace tenon::driver
