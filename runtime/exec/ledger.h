#pragma once

#include <bitset>
#include <vector>

#include "common/counted.h"
#include "runtime/exec/task.h"

namespace tenon::runtime {

/// What the steps of an open window have done. Only a commit makes it count.
struct Ledger {
  /// By side.
  std::vector<ProbeCounters> counters;
  /// Their rows are those of the window.
  MissList misses;
  /// See ProbeCode::marks_source_row. By row of the window.
  std::bitset<kFrame> marked_source_rows;
  /// The stored rows that this window was the first to mark, for an undo. They are of one side.
  Counted<uint32_t> marked_rows{Account::current()};
  size_t marked_side = 0;
};

}  // namespace tenon::runtime
