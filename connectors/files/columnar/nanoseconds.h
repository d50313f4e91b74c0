#pragma once

#include "connectors/files/columnar/columnar_files.h"

namespace tenon::io {

/// Makes a TIMESTAMP_NS of each of `columns` that has digits past the microsecond in some file.
/// It reads the columns that are stored in nanoseconds.
void find_nanoseconds(const ColumnarFiles& files, Schema& columns);

}  // namespace tenon::io
