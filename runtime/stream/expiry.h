#pragma once

#include <deque>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "runtime/stream/streams.h"

namespace tenon::runtime {

/// Stores the rows of a two-way join once they have been joined, and lets them go when the other
/// stream's watermark shows that they can meet nothing more.
class TwoWay {
 public:
  TwoWay(const EngineSpec& spec, Streams& streams);

  /// The side in which the rows of this port are stored.
  StreamSide& side_of(size_t port) { return half_of(port).side; }
  bool keeps_misses() const { return left_.side.spec().keeps_misses; }

  /// Stores the rows from `begin` to below `end`, but for those set aside. `matched` has an entry
  /// for each row of the event, if misses are kept.
  void store(size_t port, const Event& event, size_t begin, size_t end,
             const std::vector<SetAside>& set_aside, const std::vector<bool>& matched);
  /// Takes note of the rows that a checkpoint brought back.
  void resume();

  /// Drops what has expired, and gives some left rows that never matched: none once all are given.
  Batch take_unmatched();

 private:
  using Deadline = std::pair<int64_t, uint32_t>;

  struct Half {
    StreamSide& side;
    /// The field of a row's time, if rows expire.
    const RowField* time = nullptr;
    /// For each row, the latest time that it can meet.
    std::priority_queue<Deadline, std::vector<Deadline>, std::greater<>> deadlines;
  };

  Half make_half(bool left);
  Half& half_of(size_t port) { return port == 0 ? left_ : right_; }
  void store_row(Half& half, const PackedRow& row, bool matched);
  static void schedule(Half& half, uint32_t row);
  /// The next row that `other` has left behind, or 0.
  static uint32_t next_expired(Half& half, const PortState& other);

  const EngineSpec& spec_;
  Streams& streams_;
  Half left_;
  Half right_;
  /// Left rows that are known not to match, which no probe can reach.
  RowStore missed_rows_;
  std::vector<uint32_t> missed_;
};

}  // namespace tenon::runtime
