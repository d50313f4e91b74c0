#pragma once

#include "api/include/tenon/arrow_abi.h"
#include "common/column.h"

namespace tenon::arrow_c {

/// Fills `out` with the schema of record batches of these columns. The caller releases it.
/// `form` is that of each VARCHAR column, here and below.
void export_schema(const Schema& columns, ArrowSchema* out, TextForm form = TextForm::Offsets);

/// Fills `out` with a record batch. The caller releases it, from any thread and at any time: it
/// shares the columns' memory wherever the layouts agree, and depends on nothing else. If this call
/// throws, `out` is untouched.
void export_batch(const Schema& columns, Batch batch, ArrowArray* out,
                  TextForm form = TextForm::Offsets);

}  // namespace tenon::arrow_c
