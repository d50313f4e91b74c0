#pragma once

#include <cstddef>

#include <rocksdb/options.h>

namespace tenon::io {

/// For lookups by key in far more than fits in memory. All the databases that are opened with
/// copies of the result share about `memory_bytes`.
rocksdb::Options rocksdb_options(size_t memory_bytes);

}  // namespace tenon::io
