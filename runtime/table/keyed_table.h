#pragma once

#include "runtime/table/changing_table.h"
#include "runtime/table/live_ranges.h"
#include "runtime/table/timelines.h"

namespace tenon::runtime {

/// The current rows of a stream: one for each key, or all of a key in a list in arrival order.
class KeyedTable : public ChangingTable {
 public:
  KeyedTable(std::shared_ptr<const SideCode> code, const Account& account);

  uint32_t add(const PackedRow& change) override;
  void retract(const PackedRow& change);
  void remove(uint32_t row);
  /// The row that a retraction would remove, or 0.
  uint32_t find_same(const PackedRow& change) const;
  /// Whether `find_same` may give a row of another key.
  bool has_other_primary_key() const { return identities_ && code_->has_primary_key; }
  /// Where a key has only one row: the row that has the key of the change, or 0.
  uint32_t find_only(const PackedRow& change) const {
    const uint32_t* slot = is_unique() ? index_.find(change.key_hash, change.bytes) : nullptr;
    return slot == nullptr ? 0 : index_.row_in(slot);
  }

  /// For an empty side of a two-way join. See Timelines.
  void order_by_time(const RowField& time, size_t most_listed);
  size_t loose_bytes() const override { return rows_.loose_bytes() + tree_bytes(); }
  size_t bytes() const override { return ChangingTable::bytes() + tree_bytes(); }

  /// From now on a change notes TableView::now on its key. The layout must have room for that.
  void track_touches() { tracks_touches_ = true; }
  /// Removes each key that was last touched at `time` or before.
  void evict_untouched_since(int64_t time);
  void evict_if_untouched(uint32_t first, int64_t time);

  void rows_of_key(uint32_t head, std::vector<uint32_t>& rows) const override;
  void remove_key(uint32_t head) override;
  void visit_rows(const std::function<void(uint32_t, int64_t)>& visit) const override;
  size_t row_count() const override { return rows_.size() + away.rows; }

 private:
  bool is_unique() const { return access_.spread == Spread::Unique; }
  uint32_t& next(uint32_t row) const { return rows_.number(row, rows_.layout().link); }
  uint32_t& previous(uint32_t row) const { return rows_.number(row, rows_.layout().previous); }
  uint32_t& twin(uint32_t row) const { return rows_.number(row, rows_.layout().twin); }
  size_t tree_bytes() const {
    return (timelines_ ? timelines_->bytes() : 0) + (ranges_ ? ranges_->bytes() : 0);
  }
  bool is_first_of_key(uint32_t row) const;
  int64_t touched(uint32_t first) const;
  void touch(uint32_t first);

  void link_to_key(uint32_t row, uint64_t hash);
  void unlink_from_key(uint32_t row);
  void link_to_twins(uint32_t row, uint64_t hash);
  void unlink_from_twins(uint32_t row);

  std::optional<Timelines> timelines_;
  std::optional<LiveRanges> ranges_;
  bool tracks_touches_ = false;
};

}  // namespace tenon::runtime
