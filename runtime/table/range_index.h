#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/buffer.h"
#include "runtime/abi/abi.h"

namespace tenon::runtime {

/// The rows whose ranges hold one point, in the table's order.
struct RangeMatches {
  std::vector<uint32_t> rows;
  size_t next = 0;
  /// There was no memory for them.
  bool failed = false;
};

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
  /// in place. A head row holds its group's number at the offset `link`.
  RangeIndex(std::span<Entry> entries, std::vector<uint32_t> starts, bool one_point,
             uint32_t stride, uint32_t link);

  bool is_disjoint() const { return tree_.empty(); }
  size_t bytes() const;

  void locate(const char* rows, ProbeScratch& scratch, uint32_t count) const;
  void collect(uint32_t place, int64_t high_point, std::vector<uint32_t>& rows) const;

 private:
  void build_tree(std::span<const Entry> entries);
  void collect_below(size_t node, int64_t high_point, std::vector<uint32_t>& rows) const;

  std::vector<uint32_t> starts_;
  /// Of each entry, as int64_t and uint32_t. A search leaps, so it gains from huge pages.
  Buffer lows_;
  Buffer rows_;
  /// Node `n` has the children `2n` and `2n + 1`; the second half are the entries.
  std::vector<int64_t> tree_;
  uint32_t stride_;
  uint32_t link_;
  uint32_t longest_ = 0;
};

}  // namespace tenon::runtime
