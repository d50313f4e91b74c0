#pragma once

#include <utility>

#include "common/counted.h"
#include "runtime/state/key_cache.h"
#include "runtime/stream/port_state.h"
#include "runtime/table/keyed_table.h"

namespace tenon::runtime {

/// Lets the rows of a side go once the watermark of the stream that probes it shows that they can
/// meet nothing more. Those that were never marked can be scanned as they leave.
class Expiry {
 public:
  Expiry(KeyedTable& table, const ExpirySpec& spec, const PortSpec& own_port);

  const RowField& time() const { return time_; }
  /// Reserves for this many calls of `store`, but for their strings.
  void make_room(size_t rows);
  size_t loose_bytes() const { return unreachable_.loose_bytes(); }
  void store(const PackedRow& change, bool marked);
  /// For a row that came into the table from a store.
  void watch(uint32_t row);

  /// Whether `take` has work, given how far the probing stream is.
  bool is_due(const PortState& prober) const;
  /// Drops rows that are due, and gives about a batch of the unmarked ones, which may be none.
  Batch take(const PortState& prober, size_t most_rows, size_t most_bytes);

 private:
  /// The latest time that a row can meet, and the row.
  using Deadline = std::pair<int64_t, uint32_t>;

  KeyCache* cache() const { return static_cast<KeyCache*>(table_.pager()); }
  int64_t deadline_of(uint32_t row) const;
  /// Whether its row is still in the table, which a row on disk may have left.
  bool is_current(const Deadline& deadline) const;
  void forget_evicted_rows();
  /// Whether a row on disk may be due, and before all those in the table.
  bool is_due_on_disk(const PortState& prober) const;
  bool has_expired_row(const PortState& prober) const;
  Batch take_unreachable(size_t most_rows, size_t most_bytes);

  KeyedTable& table_;
  int64_t reach_;
  const RowField& time_;
  size_t columns_;
  bool keeps_unmarked_;
  /// A heap, with the earliest first.
  Counted<Deadline> deadlines_;
  /// Rows that were never stored, for a NULL key or time, and their order.
  RowStore unreachable_;
  Counted<uint32_t> unreachable_rows_;
};

}  // namespace tenon::runtime
