#pragma once

#include "binder/bound_query.h"
#include "runtime/stream/spec.h"

namespace tenon::driver {

/// What a checkpoint must have in common with the query that restores it. It comes from the bound
/// query, so spacing, comments, options and the planner's choices are no part of it. Checkpoints
/// hold these texts: they must stay the same from release to release.
runtime::Fingerprint fingerprint_of(const bound::Query& query);

}  // namespace tenon::driver
