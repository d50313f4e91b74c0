#pragma once

#include <deque>

#include "runtime/summary/grouper.h"
#include "runtime/summary/sorter.h"

namespace tenon::runtime {

/// The rows of the groups that a Grouper had no room for, in files by their hashes.
class Overflow {
 public:
  Overflow(const GroupCode& code, Workspace& workspace, size_t depth);

  /// Takes `rows` of the batch. At depth 0 it numbers the batch's rows from `first_number` on.
  void take(Batch batch, std::span<const uint32_t> rows, const uint64_t* hashes,
            uint64_t first_number);
  /// The groups of those rows, as a Grouper of its depth gives them.
  std::optional<Batch> next();

 private:
  std::optional<Batch> next_in_any_order();

  const GroupCode& code_;
  Workspace& workspace_;
  size_t depth_;
  std::deque<RecordLog> parts_;
  std::unique_ptr<Grouper> current_;
  /// At depth 0, it brings the groups of all parts into order.
  SortCode by_first_row_;
  std::optional<Sorter> sorter_;
};

}  // namespace tenon::runtime
