#pragma once

#include "api/python/arrow_input.h"

namespace tenon::python {

/// A tenon_open_fn. Its context is a Python function from a name and a script to a
/// pyarrow.RecordBatchReader.
///
/// Arrow's own export of a reader would reduce its exceptions to text. Here they are left pending,
/// so that the call raises the reader's tenon.Error or KeyboardInterrupt itself.
int open_pulled_rows(void* opener, const char* name, const char* script, ArrowArrayStream* out);

}  // namespace tenon::python
