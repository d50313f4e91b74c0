#include "runtime/table/timelines.h"

#include <algorithm>

#include "common/text/calendar.h"
#include "runtime/table/range_index.h"

namespace tenon::runtime {

void Timelines::enter(Timeline& timeline, uint32_t row) {
  timeline.emplace_hint(timeline.end(), std::pair(time_of(row), row), arrivals_++);
  ++entries_;
}

void Timelines::add(uint32_t first, uint32_t row) {
  if (const auto known = busy_.find(first); known != busy_.end()) {
    enter(known->second, row);
    return;
  }
  size_t listed = 0;
  for (uint32_t each = first; each != 0; each = after(each)) {
    ++listed;
  }
  for (uint32_t each = first; listed > most_listed_ && each != 0; each = after(each)) {
    enter(busy_[first], each);
  }
}

void Timelines::remove(uint32_t first, uint32_t row, uint32_t new_first) {
  const auto known = busy_.find(first);
  if (known == busy_.end()) {
    return;
  }
  entries_ -= known->second.erase({time_of(row), row});
  if (new_first == 0) {
    busy_.erase(known);
  } else if (new_first != first) {
    auto node = busy_.extract(known);
    node.key() = new_first;
    busy_.insert(std::move(node));
  }
}

void Timelines::collect(uint32_t first, Span span, Counted<uint32_t>& rows) const {
  const auto known = busy_.find(first);
  if (known != busy_.end() && collect_few(known->second, span, rows)) {
    return;
  }
  rows.clear();
  for (uint32_t row = first; row != 0; row = after(row)) {
    if (span.earliest <= time_of(row) && time_of(row) <= span.latest) {
      rows.push_back(row);
    }
  }
}

bool Timelines::collect_few(const Timeline& timeline, Span span, Counted<uint32_t>& rows) {
  // A step through the tree, with its share of the sort, costs about so many through the list.
  constexpr size_t kListStepsOfAStep = 16;
  const size_t most_rows = (timeline.size() / kListStepsOfAStep) + 2;
  const auto begin = timeline.lower_bound({span.earliest, 0});
  bool is_in_order = true;
  uint64_t last_arrival = 0;
  for (auto entry = begin; entry != timeline.end() && entry->first.first <= span.latest; ++entry) {
    if (rows.size() == most_rows) {
      return false;
    }
    rows.push_back(entry->first.second);
    is_in_order = is_in_order && std::exchange(last_arrival, entry->second) <= entry->second;
  }
  if (!is_in_order) {
    Counted<std::pair<uint64_t, uint32_t>> arrivals(rows.get_allocator().account);
    for (auto entry = begin; const uint32_t row : rows) {
      arrivals.emplace_back(entry++->second, row);
    }
    std::ranges::sort(arrivals);
    std::ranges::transform(arrivals, rows.begin(), &std::pair<uint64_t, uint32_t>::second);
  }
  return true;
}

uint32_t first_near_time(const TableView* table, uint32_t head, int64_t time, int64_t before,
                         int64_t after, RangeMatches* matches) {
  const auto clamped = [](Int128 value) {
    return static_cast<int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX));
  };
  // An infinite time stays what it is, whatever is added to it.
  const Timelines::Span span =
      is_finite_timestamp(time)
          ? Timelines::Span{clamped(Int128{time} - before), clamped(Int128{time} + after)}
          : Timelines::Span{};
  return matches->first_of(
      [&](Counted<uint32_t>& rows) { table->timelines->collect(head, span, rows); });
}

}  // namespace tenon::runtime
