#include "runtime/exec/audit.h"

#include <algorithm>
#include <span>

#include "common/invariant.h"

namespace tenon::runtime {

void audit_frame(const Frame& frame, uint32_t window_rows, const TableSet& tables) {
  const std::span driving(frame.ids[0], frame.count);
  invariant(std::ranges::is_sorted(driving) && driving.back() < window_rows,
            "tuples come in the order of their window's rows");
  for (size_t side = 0; side < tables.tables.size(); ++side) {
    if (const uint32_t* const rows = frame.ids[side + 1]) {
      invariant(std::ranges::max(std::span(rows, frame.count)) < tables.tables[side]->rows().end(),
                "a tuple names rows that its sides have");
    }
  }
}

void audit_batch(const Batch& batch) {
  for (const Column& column : batch.columns) {
    invariant(column.valid == nullptr || std::ranges::max(std::span(column.valid, batch.rows)) <= 1,
              "each value is NULL or is not");
    invariant(column.pool == nullptr || column.storage != Storage::Bytes,
              "strings are held in one way");
    invariant(column.storage != Storage::Bytes ||
                  std::ranges::is_sorted(std::span(column.offsets, batch.rows + 1)),
              "the offsets of strings ascend");
  }
}

}  // namespace tenon::runtime
