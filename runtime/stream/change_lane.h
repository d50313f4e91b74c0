#pragma once

#include "runtime/stream/packer.h"
#include "runtime/stream/stream_side.h"

namespace tenon::runtime {

/// Packs a window of a stream's changes, and applies them to a side when it commits.
class ChangeLane final : public SinkLane {
 public:
  explicit ChangeLane(StreamSide& side) : side_(side), packer_(side.table().code()) {}

  std::optional<Stop> consume(const WindowRows& window, const KernelInputs& inputs,
                              Frame& frame) override;
  bool holds_too_much() const override { return is_overfull_; }
  void commit(const WindowRows& window, const Ledger& ledger) override;
  void undo() override;

 private:
  /// For an event of one row, whose unchanged columns are taken from the stored row.
  std::optional<Stop> pack_update(const Event& event);
  /// The row that the packed update replaces, under its own primary key or its former one.
  StoredRow find_earlier_row(const Event& event);
  /// Tries a row that trapped again, if it is a retraction. Says whether it is packed now.
  bool pack_primary_key(const Event& event, size_t row);
  void make_room(const WindowRows& window);

  StreamSide& side_;
  Packer packer_;
  /// What the packed row of `pack_update` points into.
  Batch merged_;
  /// How many of its values are NULL for want of an earlier row.
  size_t unavailable_ = 0;
  bool is_overfull_ = false;
};

}  // namespace tenon::runtime
