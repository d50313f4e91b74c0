#pragma once

#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "runtime/exec/executor.h"
#include "runtime/stream/spec.h"
#include "runtime/table/keyed_table.h"
#include "runtime/table/versioned_table.h"

namespace tenon::runtime {

/// Stored rows as the stream's own columns again. The columns that the side does not read are
/// empty.
Batch unpack(const RowStore& rows, const SideCode& code, size_t columns,
             std::span<const uint32_t> ids);

/// Applies a stream's changes to one side, and holds those whose time has not come.
class StreamSide {
 public:
  /// A change that waits, as a row of `held_rows`.
  struct Held {
    int64_t time = 0;
    uint64_t arrival = 0;
    uint32_t row = 0;
    Op op = Op::Insert;

    bool operator>(const Held& other) const {
      return std::tie(time, arrival) > std::tie(other.time, other.arrival);
    }
  };

  StreamSide(const StreamSpec& spec, std::shared_ptr<ChangingTable> table, const Options& options);

  const StreamSpec& spec() const { return spec_; }
  ChangingTable& table() const { return *table_; }
  /// One of the two is null.
  KeyedTable* keyed() const { return keyed_; }
  VersionedTable* versioned() const { return versioned_; }
  size_t held_bytes() const { return held_rows_.bytes() + (waiting_.size() * sizeof(Held)); }

  /// Packs up to kFrame rows, for `packed` to give. If one traps, so far.
  const std::optional<Stop>& pack(const Batch& batch, size_t begin, uint32_t count);
  /// The same for an event of one row, with its unchanged columns taken from the stored row.
  std::optional<Stop> pack_update(const Event& event, const Schema& columns);
  const PackedRow& packed(size_t index) const { return changes_[index]; }
  uint8_t& packed_flags(size_t index) const;

  /// Takes a change that happened at `time`.
  void change(const PackedRow& change, Op op, int64_t time);
  /// Applies the waiting changes up to `time`.
  void catch_up(int64_t time);
  /// Applies everything, half an update too.
  void end();
  void truncate();

  const RowStore& held_rows() const { return held_rows_; }
  /// The changes that wait for the watermark, in the order in which they will be applied.
  std::vector<Held> waiting() const;
  /// A `-U` that waits for the next row.
  const std::optional<Held>& half_update() const { return half_update_; }
  /// Puts back one of those.
  void hold(const PackedRow& change, Op op, int64_t time, bool is_half_update);

 private:
  void apply(const PackedRow& change, Op op);
  void apply(const Held& held);
  void enqueue(Held held);

  const StreamSpec& spec_;
  std::shared_ptr<ChangingTable> table_;
  KeyedTable* keyed_;
  VersionedTable* versioned_;

  TableSet no_tables_;
  Executor packer_;
  Buffer packed_;
  /// What the packed row of `pack_update` points into.
  Batch merged_;
  std::array<PackedRow, kFrame> changes_;

  RowStore held_rows_;
  /// A heap, with the earliest first.
  std::vector<Held> waiting_;
  std::optional<Held> half_update_;
  uint64_t arrivals_ = 0;
};

}  // namespace tenon::runtime
