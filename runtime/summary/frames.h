#pragma once

#include "common/counted.h"
#include "runtime/summary/columns.h"

namespace tenon::runtime {

struct RowRange {
  size_t begin = 0;
  size_t end = 0;

  bool operator==(const RowRange& other) const = default;
};

/// Whole partitions in their order, and where each partition and each group of peers begins.
class Partitions {
 public:
  Partitions(const WindowCode& code, Batch rows);

  /// One row, as a window function sees it.
  struct Place {
    size_t row = 0;
    RowRange partition;
    /// The number of its group of peers, and those of its partition.
    size_t group = 0;
    RowRange groups;
  };

  template <typename Visit>
  void for_each_row(const Visit& visit) const {
    for (size_t index = 0; index + 1 < first_groups_.size(); ++index) {
      Place place{.groups = {first_groups_[index], first_groups_[index + 1]}};
      place.partition = {first_rows_[place.groups.begin], first_rows_[place.groups.end]};
      for (place.group = place.groups.begin; place.group < place.groups.end; ++place.group) {
        for (place.row = first_rows_[place.group]; place.row < first_rows_[place.group + 1];
             ++place.row) {
          visit(place);
        }
      }
    }
  }

  const WindowCode& code() const { return code_; }
  const Batch& rows() const { return rows_; }
  size_t first_row_of(size_t group) const { return first_rows_[group]; }
  RowRange peers_of(const Place& place) const {
    return {first_rows_[place.group], first_rows_[place.group + 1]};
  }
  /// Its rows' keys by the ORDER BY of the window.
  const Column& order_keys() const { return order_keys_; }

 private:
  const WindowCode& code_;
  Batch rows_;
  Column order_keys_;
  /// Of each group of peers, and of each partition. Each has one more entry, for the end.
  Counted<uint32_t> first_rows_{Account::current()};
  Counted<uint32_t> first_groups_{Account::current()};
};

/// Finds the frames of one call.
class Frames {
 public:
  /// What is left of a frame by its EXCLUDE, in order. Any of them may be empty.
  using Parts = std::array<RowRange, 3>;

  Frames(const Partitions& partitions, const WindowCallCode& call);

  Parts of(const Partitions::Place& place) const;

 private:
  struct Edge {
    FrameEdge kind;
    bool is_end;
    const Column* distances = nullptr;
    /// Under RANGE, the sort keys of `distances`.
    Column keys;
  };

  Edge make_edge(FrameEdge kind, bool is_end, std::optional<size_t> column) const;
  size_t row_at(const Edge& edge, const Partitions::Place& place) const;
  size_t row_by_value(const Edge& edge, const Partitions::Place& place) const;

  const Partitions& partitions_;
  FrameShape shape_;
  Edge start_;
  Edge end_;
};

}  // namespace tenon::runtime
