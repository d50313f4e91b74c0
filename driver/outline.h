#pragma once

#include "driver/query.h"
#include "runtime/checkpoint/outline.h"
#include "runtime/stream/spec.h"

namespace tenon::driver {

/// `plan` is that of the query's head, perhaps with shadows, and `spec` was made of it. Checkpoints
/// hold the texts: they must stay the same from release to release.
runtime::Outline outline_of(const Query& query, const plan::Plan& plan,
                            const runtime::EngineSpec& spec);

}  // namespace tenon::driver
