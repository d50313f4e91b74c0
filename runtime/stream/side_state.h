#pragma once

#include <optional>

#include "runtime/checkpoint/container.h"
#include "runtime/stream/stored_side.h"

/// A side in a checkpoint. Its rows are kept as the stream's own columns, and restoring packs and
/// adds them again, so the format owes nothing to row layouts, hashes or generated code.
namespace tenon::runtime {

/// With the name of a `snapshot`, it refers to the stored rows there and does not hold them.
void save_side(CheckpointWriter& writer, const StreamSide& side, std::optional<uint64_t> snapshot);

/// With a null `side`, passes over it.
void restore_side(CheckpointReader& reader, StreamSide* side, const Schema& columns,
                  SnapshotReader& snapshot);

}  // namespace tenon::runtime
