#pragma once

#include "runtime/checkpoint/container.h"
#include "runtime/stream/stream_side.h"

/// A side in a checkpoint. Its rows are kept as the stream's own columns, and restoring packs and
/// adds them again, so the format owes nothing to row layouts, hashes or generated code.
namespace tenon::runtime {

void save_side(CheckpointWriter& writer, const StreamSide& side);

/// With a null `side`, passes over it.
void restore_side(CheckpointReader& reader, StreamSide* side, const Schema& columns);

}  // namespace tenon::runtime
