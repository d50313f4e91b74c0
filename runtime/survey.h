#pragma once

#include "runtime/checkpoint/outline.h"

namespace tenon::runtime {

/// For a checkpoint that has only the printed query, and has been read to the end of its note: adds
/// what the rest of it shows of streams, sides and a summary. `outline` must have its `limits`.
void survey_checkpoint(CheckpointReader& reader, Outline& outline);

}  // namespace tenon::runtime
