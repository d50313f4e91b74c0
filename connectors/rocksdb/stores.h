#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "common/thresholds.h"
#include "runtime/events/store.h"

namespace tenon::io {

struct StoresRequest {
  /// As StateFolder takes them.
  std::string folder;
  bool is_lasting = false;
  bool takes_snapshots = false;
  /// For RocksDB's caches and buffers.
  size_t memory_bytes = 0;
  Thresholds thresholds = Thresholds::from_environment();
};

/// The two stores of a job, in RocksDB. Neither makes a file before it is used.
struct Stores {
  std::shared_ptr<runtime::Store> streams;
  std::shared_ptr<runtime::Store> tables;
  /// For when a checkpoint has been made durable or restored, or there is none: removes all files
  /// but its snapshot and those in use.
  std::function<void()> tidy_up;
};

Stores open_stores(const StoresRequest& request);

}  // namespace tenon::io
