#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/portion.h"
#include "runtime/events/reports.h"

namespace tenon::io {

/// The rows of partitions that have no open file, as records. Each partition has a queue. What
/// outgrows a share of the budget moves to one nameless file in `$TMPDIR`.
class WaitingRows {
 public:
  using Take = std::function<void(const Batch& rows)>;

  /// Rows come back at most `slice_rows`, and about `slice`, at a time.
  WaitingRows(const Schema& columns, const Host& host, size_t slice_rows, Portion slice);

  /// Queues are numbered from 0. The caller keeps `overhead` bytes for this one, until `clear`.
  void add_queue(size_t overhead);
  /// `records` is from runtime::encode_records.
  void add(size_t queue, const Column& records, std::span<const uint32_t> rows);
  uint64_t bytes_in(size_t queue) const { return queues_[queue].bytes; }
  /// Empties the queue, and gives its rows in their order.
  void drain(size_t queue, const Take& take);

  /// Spills if it holds too much, and reserves what is left.
  void settle();
  /// Whether the queues themselves take too much, which only `clear` gives back.
  bool is_crowded() const { return overhead_ > Portion{share_.account}.bytes(); }
  void clear();

 private:
  struct Extent {
    uint64_t offset = 0;
    size_t size = 0;
  };
  struct Queue {
    /// The older records, and the newer ones.
    std::vector<Extent> spilled;
    std::vector<char> held;
    uint64_t bytes = 0;
  };

  void spill();
  void give(std::string_view records, const Take& take) const;

  std::vector<Storage> columns_;
  size_t slice_rows_;
  Portion slice_;
  Portion share_;
  std::deque<Queue> queues_;
  size_t held_ = 0;
  size_t overhead_ = 0;
  Reservation reservation_;
  std::unique_ptr<runtime::SpillFile> file_;
  uint64_t file_size_ = 0;
};

}  // namespace tenon::io
