#pragma once

#include <memory>

#include "connectors/formats/columnar/record_file.h"

namespace tenon::io {

/// A MaxMind DB as a table: `network`, and then a column for each key of its records.
std::unique_ptr<RecordFile> open_mmdb_file(const RecordBytes& bytes);

}  // namespace tenon::io
