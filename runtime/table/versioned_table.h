#pragma once

#include <vector>

#include "runtime/table/changing_table.h"

namespace tenon::runtime {

/// The versions of each key of an ASOF stream, by time.
///
/// Where `keep_versions` has dropped some, one of them stays, marked, so that a probe that reaches
/// it knows that it is late: the earliest if probes look back, and the latest if they look ahead.
class VersionedTable : public ChangingTable {
 public:
  VersionedTable(std::shared_ptr<const SideCode> code, const Account& account);

  void keep_at_most(uint64_t versions) { most_versions_ = versions; }
  /// Says that no probe will come with a time below this one.
  void set_horizon(int64_t time) { horizon_ = time; }
  /// Drops every version that is past the horizon. `publish` does so only for keys that changed,
  /// and for all of them now and then.
  void prune();
  /// The same for one key.
  void prune_key(uint32_t head) { trim(group_of(head)); }
  /// Versions before this time are past the horizon; the second is that of the last `prune`.
  int64_t first_time_ahead() const;
  int64_t pruned_until() const { return pruned_until_; }

  uint32_t add(const PackedRow& change) override;
  void publish() override;
  void visit_rows(const std::function<void(uint32_t, int64_t)>& visit) const override;
  void set_head(uint32_t row) override;
  void rows_of_key(uint32_t head, std::vector<uint32_t>& rows) const override {
    rows = groups_[group_of(head)].rows;
  }
  void remove_key(uint32_t head) override;
  size_t row_count() const override { return rows_.size() - stand_ins_ + away.rows; }
  size_t bytes() const override;
  size_t loose_bytes() const override;

 private:
  struct Group {
    std::vector<uint32_t> rows;
    /// The rows from here on have only just come.
    size_t sorted = 0;
    /// The row that the index holds.
    uint32_t head = 0;
    bool has_stand_in = false;
  };

  uint32_t group_of(uint32_t row) const { return rows_.number(row, rows_.layout().link); }
  uint32_t group_for(uint32_t row, uint64_t hash);
  void sort_new_rows(Group& group) const;
  size_t count_unreachable(const Group& group) const;
  void trim(uint32_t number);
  /// Drops the rows from `begin` to below `end`.
  void drop(uint32_t number, size_t begin, size_t end);

  std::vector<Group> groups_;
  std::vector<VersionSpan> spans_;
  std::vector<uint32_t> free_groups_;
  std::vector<uint32_t> changed_;
  std::optional<uint64_t> most_versions_;
  std::optional<int64_t> horizon_;
  int64_t pruned_until_ = INT64_MIN;
  size_t stand_ins_ = 0;
  size_t rows_at_next_prune_ = 0;
};

}  // namespace tenon::runtime
