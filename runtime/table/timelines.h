#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>

#include "common/counted.h"
#include "runtime/table/row_store.h"

namespace tenon::runtime {

/// The rows of each busy key of a two-way side by their time, so that a probe meets only those that
/// are near its own. A key is known by the first row of its list.
class Timelines {
 public:
  struct Span {
    int64_t earliest = INT64_MIN;
    int64_t latest = INT64_MAX;
  };

  /// With what malloc keeps.
  static constexpr size_t kBytesForARow = 80;

  /// A key is busy from when it has more than `most_listed` rows until it has none.
  Timelines(const RowStore& rows, uint32_t time_offset, size_t most_listed)
      : rows_(rows), time_offset_(time_offset), most_listed_(most_listed) {}

  size_t bytes() const { return (entries_ + busy_.size()) * kBytesForARow; }

  /// `row` has just become the last of the list.
  void add(uint32_t first, uint32_t row);
  /// The list that began with `first` loses `row`, and now begins with `new_first`, or is gone.
  void remove(uint32_t first, uint32_t row, uint32_t new_first);

  /// Gives the key's rows in the list's order: those within `span`.
  void collect(uint32_t first, Span span, Counted<uint32_t>& rows) const;

 private:
  /// From a time and a row to when the row came.
  using Timeline = std::map<std::pair<int64_t, uint32_t>, uint64_t>;

  int64_t time_of(uint32_t row) const { return load<int64_t>(rows_.at(row) + time_offset_); }
  uint32_t after(uint32_t row) const { return rows_.number(row, rows_.layout().link); }
  void enter(Timeline& timeline, uint32_t row);
  /// Gives up where the span holds so many rows that the list is quicker.
  static bool collect_few(const Timeline& timeline, Span span, Counted<uint32_t>& rows);

  const RowStore& rows_;
  uint32_t time_offset_;
  size_t most_listed_;
  std::unordered_map<uint32_t, Timeline> busy_;
  size_t entries_ = 0;
  uint64_t arrivals_ = 0;
};

}  // namespace tenon::runtime
