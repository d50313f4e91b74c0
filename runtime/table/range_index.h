#pragma once

#include <cstdint>
#include <exception>
#include <span>

#include "common/buffer.h"
#include "common/counted.h"
#include "common/prefetch.h"
#include "runtime/abi/abi.h"
#include "runtime/table/image.h"

namespace tenon::runtime {

/// The rows whose ranges hold one point, in the table's order.
struct RangeMatches {
  Counted<uint32_t> rows{Account::current()};
  size_t next = 0;
  /// There was no memory for them.
  std::exception_ptr failure;

  /// Starts anew with the rows that `collect` adds, and gives the first or 0.
  template <typename Collect>
  uint32_t first_of(const Collect& collect) {
    rows.clear();
    next = 0;
    try {
      collect(rows);
    } catch (...) {
      failure = std::current_exception();
    }
    return next_in_range(this);
  }
};

/// Narrows each span of `sorted`, from `first` and `length` long, to its last value that is not
/// above the one sought, or else to its first. All take each step together, so that their cache
/// misses overlap. None is longer than `longest`.
template <typename T>
void search_together(const T* sorted, uint32_t longest, const T* sought, uint32_t count,
                     uint32_t* first, uint32_t* length) {
  for (; longest > 1; longest -= longest / 2) {
    for (uint32_t tuple = 0; tuple < count; ++tuple) {
      const uint32_t half = length[tuple] / 2;
      first[tuple] += half & -static_cast<uint32_t>(sorted[first[tuple] + half] <= sought[tuple]);
      length[tuple] -= half;
      prefetch(sorted + first[tuple] + (length[tuple] / 2));
    }
  }
}

/// Finds the rows with `low <= a` and `high >= b`. The ranges of each key are sorted by their low
/// end, so a binary search settles the first condition. If they are disjoint and `a` is `b`, only
/// the last of those can match. Otherwise a tree of the greatest high ends leads to each that does.
class RangeIndex {
 public:
  struct Entry {
    int64_t low = 0;
    int64_t high = 0;
    uint32_t row = 0;
  };

  /// The entries of group `g` are those from `starts[g]` to below `starts[g + 1]`. They are sorted
  /// in place. A head row holds its group's number at the offset `link`. It uses the account of
  /// `starts`.
  RangeIndex(std::span<Entry> entries, Counted<uint32_t> starts, bool one_point, uint32_t stride,
             uint32_t link);
  /// That of an image, which must outlive it.
  RangeIndex(ImageReader& image, uint32_t stride, uint32_t link);

  bool is_disjoint() const { return tree_.empty(); }
  size_t bytes() const;
  void save(ImageWriter& image) const;

  void locate(const char* rows, ProbeScratch& scratch, uint32_t count) const;
  void collect(uint32_t place, int64_t high_point, Counted<uint32_t>& rows) const;

 private:
  /// What the lists lie in, unless they are mapped. A search leaps, so it gains from huge pages.
  struct Memory {
    Counted<uint32_t> starts;
    Buffer lows;
    Buffer rows;
    Buffer tree;
  };

  Account account() const { return memory_.starts.get_allocator().account; }
  void build_tree(std::span<const Entry> entries);
  void collect_below(size_t node, int64_t high_point, Counted<uint32_t>& rows) const;

  Memory memory_;
  std::span<const uint32_t> starts_;
  /// Of each entry, and one more.
  std::span<const int64_t> lows_;
  std::span<const uint32_t> rows_;
  /// Node `n` has the children `2n` and `2n + 1`; the second half are the entries.
  std::span<const int64_t> tree_;
  uint32_t stride_;
  uint32_t link_;
  uint32_t longest_ = 0;
};

}  // namespace tenon::runtime
