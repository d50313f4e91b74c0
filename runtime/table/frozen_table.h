#pragma once

#include <optional>

#include "runtime/table/key_index.h"
#include "runtime/table/network_index.h"
#include "runtime/table/range_index.h"
#include "runtime/table/table.h"
#include "runtime/table/version_merge.h"

namespace tenon::runtime {

/// A side that is filled once. Its layout is then chosen from its rows.
class FrozenTable : public Table {
 public:
  using Table::Table;

  RowStore& rows_to_fill() { return rows_; }
  /// Throws error[cardinality] for keys that break a primary key or `max_fan_out`.
  void freeze(Parallelism parallelism, size_t partition_rows);
  std::optional<std::pair<int64_t, int64_t>> key_range() const override;

  size_t row_count() const override { return row_count_; }
  size_t key_count() const override { return key_count_; }
  size_t bytes() const override;
  const VersionOrder* version_order() const override { return order_ ? &*order_ : nullptr; }

 private:
  /// The rows of each key.
  struct Groups {
    /// For each row, its group.
    Buffer of_row;
    /// For each group, the row that the index holds.
    Counted<uint32_t> heads;
    /// For each group and one more, how many rows the groups before it have.
    Counted<uint32_t> starts;
  };

  Buffer numbers(size_t count) const { return {rows_.account(), count * sizeof(uint32_t)}; }
  Buffer zeroed_numbers(size_t count) const;
  int64_t integer_key(uint32_t row) const { return key_.in(rows_.at(row)); }
  bool choose_direct();
  /// Returns, for each row, another of its key that the index holds; or nothing if keys are
  /// distinct.
  std::optional<Buffer> index_rows(Parallelism parallelism, size_t partition_rows);
  Groups group_rows(std::optional<Buffer> indexed) const;
  void check_repeats(const Groups& groups) const;
  /// Makes the index hold these rows instead.
  void reindex(const Counted<uint32_t>& heads);

  void keep_latest(Groups& groups);
  void place_side_by_side(Groups& groups, Parallelism parallelism);
  void order_versions(Groups& groups, Parallelism parallelism);
  /// Says whether the times never fall, and then keeps what a merge needs.
  bool find_time_order(const Groups& groups);
  void sort_versions(const Groups& groups, Parallelism parallelism);
  /// For a direct index with one row for each key.
  void simplify_direct(Parallelism parallelism);
  void index_ranges(Groups& groups);
  void index_networks(const Groups& groups);
  /// Leaves in each head row the number of its group.
  void number_heads(const Groups& groups);

  std::optional<KeyIndex> index_;
  Buffer direct_;
  IntegerField key_;
  Buffer key_bits_;
  Buffer version_rows_;
  std::optional<VersionOrder> order_;
  Buffer times_;
  Buffer groups_;
  Counted<VersionSpan> versions_{rows_.account()};
  std::optional<RangeIndex> ranges_;
  std::optional<NetworkIndex> networks_;
  size_t row_count_ = 0;
  size_t key_count_ = 0;
};

}  // namespace tenon::runtime
