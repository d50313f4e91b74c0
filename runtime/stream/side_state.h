#pragma once

#include <optional>

#include "runtime/checkpoint/container.h"
#include "runtime/stream/stored_side.h"

/// A side in a checkpoint. Its rows are kept as the stream's own columns, and restoring packs and
/// adds them again, so the format owes nothing to row layouts, hashes or generated code.
namespace tenon::runtime {

/// With the name of a `snapshot`, it refers to the stored rows there and does not hold them.
void save_side(CheckpointWriter& writer, const StreamSide& side, std::optional<uint64_t> snapshot);

/// The numbers of the columns that a saved side keeps. The rest of it follows.
std::vector<size_t> read_saved_columns(CheckpointReader& reader);

/// Gives the rest to `heirs`, which have one stream and may be none. `places` says where each saved
/// column now stands in that stream.
void restore_side(CheckpointReader& reader, std::span<StreamSide* const> heirs,
                  const ColumnPlaces& places, SnapshotReader& snapshot);

/// Passes over the rest without opening a store, and returns how many rows the side has stored.
uint64_t skip_side(CheckpointReader& reader, size_t columns);

}  // namespace tenon::runtime
