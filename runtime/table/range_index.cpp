#include "runtime/table/range_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>

#include "common/prefetch.h"
#include "runtime/abi/row_layout.h"

namespace tenon::runtime {
namespace {

using Entry = RangeIndex::Entry;

/// One pass deals the entries into piles by their leading bits, and each pile is sorted in turn.
void sort_by_low(std::span<Entry> entries, std::span<Entry> spare) {
  constexpr size_t kFewEntries = 48;
  constexpr int kMostDigitBits = 11;
  if (entries.size() <= kFewEntries) {
    std::ranges::sort(entries, {}, &Entry::low);
    return;
  }
  if (std::ranges::is_sorted(entries, {}, &Entry::low)) {
    return;
  }
  const auto [least, most] = std::ranges::minmax(entries, {}, &Entry::low);
  const auto above_least = [base = least.low](int64_t low) {
    return static_cast<uint64_t>(low) - static_cast<uint64_t>(base);
  };
  const int bits = std::min<int>(kMostDigitBits, std::bit_width(entries.size()));
  const int shift = std::max<int>(0, std::bit_width(above_least(most.low)) - bits);

  std::vector<uint32_t> ends((size_t{1} << bits) + 1);
  for (const Entry& entry : entries) {
    ++ends[(above_least(entry.low) >> shift) + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (const Entry& entry : entries) {
    spare[ends[above_least(entry.low) >> shift]++] = entry;
  }
  std::ranges::copy(spare.first(entries.size()), entries.begin());
  for (size_t pile = 0, begin = 0; pile + 1 < ends.size(); begin = ends[pile++]) {
    if (ends[pile] - begin > 1) {
      sort_by_low(entries.subspan(begin, ends[pile] - begin), spare);
    }
  }
}

}  // namespace

RangeIndex::RangeIndex(std::span<Entry> entries, Counted<uint32_t> starts, bool one_point,
                       uint32_t stride, uint32_t link)
    : memory_{std::move(starts)}, starts_(memory_.starts), stride_(stride), link_(link) {
  memory_.lows = Buffer(account(), (entries.size() + 1) * sizeof(int64_t));
  memory_.rows = Buffer(account(), (entries.size() + 1) * sizeof(uint32_t));
  lows_ = {memory_.lows.data<int64_t>(), entries.size() + 1};
  rows_ = {memory_.rows.data<uint32_t>(), entries.size() + 1};
  const Buffer spare(account(), entries.size() * sizeof(Entry));
  bool disjoint = one_point;
  for (size_t group = 0; group + 1 < starts_.size(); ++group) {
    const auto ranges = entries.subspan(starts_[group], starts_[group + 1] - starts_[group]);
    sort_by_low(ranges, {spare.data<Entry>(), entries.size()});
    const auto overlap = [](const Entry& left, const Entry& right) {
      return left.high >= right.low || left.low == right.low;
    };
    disjoint = disjoint && std::ranges::adjacent_find(ranges, overlap) == ranges.end();
    longest_ = std::max<uint32_t>(longest_, ranges.size());
  }

  // The one past the end is read by the searches of tuples without a key.
  for (size_t index = 0; index <= entries.size(); ++index) {
    const Entry entry = index < entries.size() ? entries[index] : Entry{};
    memory_.lows.data<int64_t>()[index] = entry.low;
    memory_.rows.data<uint32_t>()[index] = entry.row;
  }
  if (!disjoint && !entries.empty()) {
    build_tree(entries);
  }
}

RangeIndex::RangeIndex(ImageReader& image, uint32_t stride, uint32_t link)
    : starts_(image.list<uint32_t>()),
      lows_(image.list<int64_t>()),
      rows_(image.list<uint32_t>()),
      tree_(image.list<int64_t>()),
      stride_(stride),
      link_(link),
      longest_(image.value<uint32_t>()) {}

void RangeIndex::save(ImageWriter& image) const {
  image.list(starts_);
  image.list(lows_);
  image.list(rows_);
  image.list(tree_);
  image.value(longest_);
}

void RangeIndex::build_tree(std::span<const Entry> entries) {
  const size_t leaves = entries.size();
  memory_.tree = Buffer(account(), 2 * leaves * sizeof(int64_t));
  const std::span tree(memory_.tree.data<int64_t>(), 2 * leaves);
  tree_ = tree;
  tree[0] = 0;
  for (size_t index = 0; index < leaves; ++index) {
    tree[leaves + index] = entries[index].high;
  }
  for (size_t node = leaves - 1; node > 0; --node) {
    tree[node] = std::max(tree[2 * node], tree[(2 * node) + 1]);
  }
}

size_t RangeIndex::bytes() const {
  const size_t places = size_t{starts_.back()} + 1;
  return ((starts_.size() + places) * sizeof(uint32_t)) +
         ((places + tree_.size()) * sizeof(int64_t));
}

void RangeIndex::locate(const char* rows, ProbeScratch& scratch, uint32_t count) const {
  std::array<uint32_t, kFrame> first;
  std::array<uint32_t, kFrame> length;
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    const uint32_t head = scratch.heads[tuple];
    const auto group = load<uint32_t>(rows + (size_t{head} * stride_) + link_);
    first[tuple] = starts_[group];
    length[tuple] = head == 0 ? 0 : starts_[group + 1] - starts_[group];
  }

  const auto* const lows = lows_.data();
  const int64_t* const points = scratch.points[0];
  search_together(lows, longest_, points, count, first.data(), length.data());

  const auto* const row_of = rows_.data();
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    prefetch(row_of + first[tuple]);
  }
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    const uint32_t last = first[tuple];
    const bool found = length[tuple] > 0 && lows[last] <= points[tuple];
    const uint32_t head = is_disjoint() ? row_of[last] : last + 1;
    scratch.heads[tuple] = found ? head : 0;
    prefetch(rows + (size_t{row_of[last]} * stride_));
  }
}

void RangeIndex::collect_below(size_t node, int64_t high_point, Counted<uint32_t>& rows) const {
  const size_t leaves = tree_.size() / 2;
  if (tree_[node] < high_point) {
    return;
  }
  if (node >= leaves) {
    rows.push_back(rows_[node - leaves]);
    return;
  }
  collect_below(2 * node, high_point, rows);
  collect_below((2 * node) + 1, high_point, rows);
}

void RangeIndex::collect(uint32_t place, int64_t high_point, Counted<uint32_t>& rows) const {
  const size_t leaves = tree_.size() / 2;
  const uint32_t start = *(std::ranges::upper_bound(starts_, place - 1) - 1);
  // The nodes that together cover the entries from `start` to below `place`.
  for (size_t left = leaves + start, right = leaves + place; left < right; left /= 2, right /= 2) {
    if (left % 2 == 1) {
      collect_below(left++, high_point, rows);
    }
    if (right % 2 == 1) {
      collect_below(--right, high_point, rows);
    }
  }
  std::ranges::sort(rows);
}

void locate_ranges(const TableView* table, ProbeScratch* scratch, uint32_t count) {
  table->ranges->locate(table->rows, *scratch, count);
}

uint32_t first_in_range(const TableView* table, uint32_t place, int64_t high_point,
                        RangeMatches* matches) {
  return matches->first_of([&](Counted<uint32_t>& rows) {
    if (place != 0) {
      table->ranges->collect(place, high_point, rows);
    }
  });
}

uint32_t next_in_range(RangeMatches* matches) {
  return matches->next < matches->rows.size() ? matches->rows[matches->next++] : 0;
}

}  // namespace tenon::runtime
