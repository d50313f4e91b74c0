#include "runtime/table/versioned_table.h"

#include <algorithm>

namespace tenon::runtime {

VersionedTable::VersionedTable(std::shared_ptr<const SideCode> code, const Account& account)
    : ChangingTable(std::move(code), account) {
  access_.spread = Spread::Versions;
}

size_t VersionedTable::bytes() const {
  return ChangingTable::bytes() + (rows_.size() * sizeof(uint32_t)) +
         (groups_.size() * (sizeof(Group) + sizeof(VersionSpan)));
}

size_t VersionedTable::loose_bytes() const {
  // A list of versions is half empty at worst, and malloc gives none less than this.
  constexpr size_t kLeastListBytes = 32;
  return rows_.loose_bytes() + (rows_.size() * 2 * sizeof(uint32_t)) +
         (groups_.size() * kLeastListBytes) +
         (groups_.capacity() * (sizeof(Group) + sizeof(VersionSpan)));
}

uint32_t VersionedTable::add(const PackedRow& change) {
  if (!admit(change)) {
    return 0;
  }
  index_.reserve(1);
  const uint32_t row = rows_.add(change.bytes);
  const uint32_t number = group_for(row, change.key_hash);
  rows_.number(row, rows_.layout().link) = number;
  Group& group = groups_[number];
  if (group.sorted == group.rows.size()) {
    changed_.push_back(number);
  }
  group.rows.push_back(row);
  if (observer_) {
    observer_->added(row, group.head);
  }
  return row;
}

void VersionedTable::set_head(uint32_t row) {
  groups_[group_of(row)].head = row;
  index_.replace(index_.find(rows_.at(row)), row);
}

void VersionedTable::remove_key(uint32_t head) {
  const uint32_t number = group_of(head);
  drop(number, 0, groups_[number].rows.size());
  trim(number);
}

int64_t VersionedTable::first_time_ahead() const {
  const bool includes_horizon = code_->order->forward == code_->order->strict;
  return !horizon_ ? INT64_MIN : *horizon_ + (includes_horizon && *horizon_ < INT64_MAX ? 1 : 0);
}

uint32_t VersionedTable::group_for(uint32_t row, uint64_t hash) {
  if (const uint32_t* slot = index_.find(hash, rows_.at(row))) {
    return group_of(index_.row_in(slot));
  }
  if (free_groups_.empty()) {
    free_groups_.push_back(groups_.size());
    groups_.emplace_back();
    spans_.emplace_back();
  }
  const uint32_t number = free_groups_.back();
  free_groups_.pop_back();
  groups_[number].head = row;
  index_.insert(hash, row);
  return number;
}

/// Of a tie the later arrival wins, so it lies toward the end from which probes come.
void VersionedTable::sort_new_rows(Group& group) const {
  const auto earlier = [&](uint32_t left, uint32_t right) {
    return code_->order->earlier(rows_.at(left), rows_.at(right));
  };
  const auto end = group.rows.end();
  const auto fresh = group.rows.begin() + static_cast<ptrdiff_t>(group.sorted);
  if (code_->order->forward) {
    std::reverse(fresh, end);
  }
  if (!std::is_sorted(fresh, end, earlier)) {
    std::stable_sort(fresh, end, earlier);
  }
  if (code_->order->forward) {
    const auto from = std::lower_bound(group.rows.begin(), fresh, *fresh, earlier);
    std::inplace_merge(from, std::rotate(from, fresh, end), end, earlier);
  } else if (group.sorted > 0 && earlier(*fresh, fresh[-1])) {
    std::inplace_merge(std::upper_bound(group.rows.begin(), fresh, *fresh, earlier), fresh, end,
                       earlier);
  }
  group.sorted = group.rows.size();
}

size_t VersionedTable::count_unreachable(const Group& group) const {
  if (!horizon_) {
    return 0;
  }
  const SideCode::Order& order = *code_->order;
  const uint32_t offset = rows_.layout().fields[order.time_field].offset;
  const bool includes_horizon = order.forward == order.strict;
  const auto is_past = [&](uint32_t row) {
    const auto time = load<int64_t>(rows_.at(row) + offset);
    return time < *horizon_ || (includes_horizon && time == *horizon_);
  };
  const size_t past = std::ranges::partition_point(group.rows, is_past) - group.rows.begin();
  // Looking back, the last of them is still the nearest for some times.
  return order.forward || past == 0 ? past : past - 1;
}

void VersionedTable::trim(uint32_t number) {
  Group& group = groups_[number];
  drop(number, 0, count_unreachable(group));
  if (most_versions_ && group.rows.size() > *most_versions_) {
    const size_t excess = group.rows.size() - *most_versions_;
    const size_t first_dropped = code_->order->forward ? 0 : 1;
    drop(number, first_dropped, first_dropped + excess - 1);
    mark(group.rows.front());
  }
  const bool has_stand_in = !group.rows.empty() && (rows_.flags(group.rows.front()) & kMarked) != 0;
  stand_ins_ = stand_ins_ + (has_stand_in ? 1 : 0) - (group.has_stand_in ? 1 : 0);
  group.has_stand_in = has_stand_in;
  spans_[number] = {group.rows.data(), static_cast<uint32_t>(group.rows.size())};
}

void VersionedTable::drop(uint32_t number, size_t begin, size_t end) {
  if (begin == end) {
    return;
  }
  Group& group = groups_[number];
  uint32_t* slot = index_.find(rows_.at(group.head));
  const std::span dropped = std::span(group.rows).subspan(begin, end - begin);
  // Only the oldest are ever dropped, so the last is kept if any is.
  if (std::ranges::contains(dropped, group.head)) {
    group.head = end < group.rows.size() ? group.rows.back() : 0;
  }
  for (const uint32_t row : dropped) {
    if (observer_) {
      observer_->removing(row, group.head);
    }
    rows_.remove(row);
  }
  group.rows.erase(group.rows.begin() + static_cast<ptrdiff_t>(begin),
                   group.rows.begin() + static_cast<ptrdiff_t>(end));
  group.sorted = group.rows.size();
  if (group.rows.size() * 4 <= group.rows.capacity()) {
    group.rows.shrink_to_fit();
  }
  if (group.rows.empty()) {
    index_.erase(slot);
    free_groups_.push_back(number);
  } else {
    index_.replace(slot, group.head);
  }
}

void VersionedTable::prune() {
  for (uint32_t number = 0; horizon_ && number < groups_.size(); ++number) {
    trim(number);
  }
  pruned_until_ = first_time_ahead();
  rows_at_next_prune_ = (2 * rows_.size()) + groups_.size() + kFrame;
  ChangingTable::publish();
}

void VersionedTable::publish() {
  for (const uint32_t number : changed_) {
    sort_new_rows(groups_[number]);
    trim(number);
  }
  changed_.clear();
  if (rows_.size() >= rows_at_next_prune_) {
    prune();
  }
  view_.versions = spans_.data();
  ChangingTable::publish();
}

void VersionedTable::visit_rows(const std::function<void(uint32_t, int64_t)>& visit) const {
  for (const Group& group : groups_) {
    for (size_t index = 0; index < group.rows.size(); ++index) {
      visit(group.rows[code_->order->forward ? group.rows.size() - 1 - index : index], 0);
    }
  }
}

}  // namespace tenon::runtime
