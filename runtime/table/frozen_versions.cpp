// The part of a FrozenTable that serves ASOF joins.

#include <algorithm>

#include "runtime/table/frozen_table.h"

namespace tenon::runtime {

void FrozenTable::order_versions(Groups& groups, Parallelism parallelism) {
  access_.spread = Spread::Versions;
  version_rows_ = numbers(rows_.size());
  auto* const all = version_rows_.data<uint32_t>();
  versions_.resize(key_count_);
  view_.versions = versions_.data();
  for (size_t group = 0; group < key_count_; ++group) {
    versions_[group].rows = all + groups.starts[group];
    rows_.number(groups.heads[group], rows_.layout().link) = group;
    if (access_.finder == Finder::Direct) {
      direct_.data<uint32_t>()[integer_key(groups.heads[group]) - view_.least_key] = group + 1;
    }
  }
  if (!find_time_order(groups)) {
    sort_versions(groups, parallelism);
    return;
  }
  groups_ = std::move(groups.of_row);
  for (uint32_t row = 1, end = rows_.end(); row < end; ++row) {
    const uint32_t group = order_->groups[row];
    all[groups.starts[group] + versions_[group].count++] = row;
  }
}

bool FrozenTable::find_time_order(const Groups& groups) {
  const RowField& field = rows_.layout().fields[code_->order->time_field];
  const size_t bytes = (rows_.end() + 1) * sizeof(int64_t);
  if (code_->order->forward || !is_signed_word(field.type) ||
      key_count_ > VersionOrder::kMostKeys || 4 * bytes > rows_.account().room()) {
    return false;
  }
  Buffer memory(rows_.account(), bytes);
  auto* const times = memory.data<int64_t>();
  const IntegerField time(field);
  times[0] = INT64_MIN;
  for (size_t row = 1, end = rows_.end(); row < end; ++row) {
    times[row] = time.in(rows_.at(row));
    if (times[row] < times[row - 1]) {
      return false;
    }
  }
  times[rows_.end()] = INT64_MAX;
  times_ = std::move(memory);
  order_ = {times, groups.of_row.data<uint32_t>(), rows_.end(), key_count_};
  return true;
}

void FrozenTable::sort_versions(const Groups& groups, Parallelism parallelism) {
  auto* const all = version_rows_.data<uint32_t>();
  const SideCode::Order& order = *code_->order;
  const RowField& field = rows_.layout().fields[order.time_field];
  const IntegerField time = order.earlier == nullptr ? IntegerField(field) : IntegerField();
  const auto earlier = [&](uint32_t left, uint32_t right) {
    return order.earlier == nullptr ? time.in(rows_.at(left)) < time.in(rows_.at(right))
                                    : order.earlier(rows_.at(left), rows_.at(right));
  };
  // Of a tie the last row wins, so it lies toward the end from which probes come.
  const auto before = [&](uint32_t left, uint32_t right) {
    return earlier(left, right) ||
           (!earlier(right, left) && (order.forward ? left > right : left < right));
  };
  // Checking the order here, where the previous row is still in the cache, saves most sorts.
  Counted<uint8_t> in_disorder(key_count_, rows_.account());
  for (uint32_t row = 1; row < rows_.end(); ++row) {
    const uint32_t group = groups.of_row.data<uint32_t>()[row];
    uint32_t* const place = all + groups.starts[group] + versions_[group].count;
    *place = row;
    if (versions_[group].count++ > 0 && !before(place[-1], row)) {
      in_disorder[group] = 1;
    }
  }
  const size_t lanes = parallelism.lanes_for(rows_.size());
  run_lanes(lanes, [&](size_t lane) {
    for (size_t group = lane; group < key_count_; group += lanes) {
      if (in_disorder[group] != 0) {
        std::sort(all + groups.starts[group], all + groups.starts[group + 1], before);
      }
    }
  });
}

}  // namespace tenon::runtime
