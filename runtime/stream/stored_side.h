#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/checkpoint/container.h"
#include "runtime/stream/stream_side.h"

namespace tenon::runtime {

/// For each column of a saved side, its place in a stream; nothing for one that is passed over.
using ColumnPlaces = std::vector<std::optional<size_t>>;

/// Opens the snapshot of a checkpoint for the first side that refers to it.
class SnapshotReader {
 public:
  /// The store may be null.
  explicit SnapshotReader(Store* store) : store_(store) {}

  Store& open(uint64_t name);

 private:
  Store* store_;
  std::optional<uint64_t> opened_;
};

/// What a checkpoint says of a side whose rows are in the snapshot of a store.
struct StoredSide {
  uint64_t snapshot = 0;
  uint32_t space = 0;
  /// All that decides its entries.
  std::string shape;
  uint64_t rows = 0;
  uint64_t keys = 0;
  uint64_t next_number = 0;
  /// No row with an earlier time can be due.
  int64_t due_from = 0;
  /// Of each field; 0 for a string.
  std::vector<uint8_t> widths;
  /// The field of each column that the side keeps.
  std::vector<uint32_t> column_fields;

  /// Its journal must have been marked.
  static StoredSide of(const StreamSide& side, uint64_t snapshot);
  static StoredSide read(CheckpointReader& reader, size_t columns);
  void write(CheckpointWriter& writer) const;

  /// Whether the side can go on with the entries as they are.
  bool suits(const StreamSide& side) const;
  void resume(Store& store, StreamSide& side) const;

  /// For any other side: gives the rows as these columns of their stream, some at a time.
  void read_rows(Store& store, const Schema& schema, const ColumnPlaces& places,
                 const std::function<void(Batch, std::span<const RowFacts>)>& take) const;
};

}  // namespace tenon::runtime
