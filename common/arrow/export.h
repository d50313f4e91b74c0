#pragma once

#include "api/include/tenon/arrow_abi.h"
#include "common/column.h"

namespace tenon::arrow_c {

/// Fills `out` with the schema of record batches of these columns. The caller releases it.
void export_schema(const Schema& columns, ArrowSchema* out);

/// Fills `out` with a record batch. The caller releases it, from any thread and at any time: it
/// shares the columns' memory wherever the layouts agree, and depends on nothing else. If this call
/// throws, `out` is untouched.
void export_batch(const Schema& columns, Batch batch, ArrowArray* out);

}  // namespace tenon::arrow_c
