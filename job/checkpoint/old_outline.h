#pragma once

#include "runtime/checkpoint/outline.h"

namespace tenon::job {

/// For a checkpoint that has only the printed query, which differs from that of `now`, and has been
/// read to the end of its note. Gives `then` all that is certain: its sides are known only if
/// nothing but the select list differs. Returns false if the checkpoint cannot be read that way.
bool complete_old_outline(runtime::CheckpointReader& reader, runtime::Outline& then,
                          const runtime::Outline& now);

}  // namespace tenon::job
