#pragma once

#include "common/column.h"
#include "runtime/abi/frame.h"
#include "runtime/table/table_set.h"

/// Checks that read every tuple or value. See Thresholds::audits.
namespace tenon::runtime {

void audit_frame(const Frame& frame, uint32_t window_rows, const TableSet& tables);
void audit_batch(const Batch& batch);

}  // namespace tenon::runtime
