#pragma once

#include <new>
#include <stdexcept>
#include <utility>

#include <arrow/memory_pool.h>
#include <arrow/result.h>
#include <arrow/status.h>

/// libarrow's failures as exceptions. Only files that include libarrow anyway include this.
namespace tenon::io {

/// What libarrow said. The caller knows which file it was about.
class ArrowFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// malloc. libarrow's own allocator holds some 50 MiB more, and is no faster here.
inline arrow::MemoryPool* arrow_memory() {
  return arrow::system_memory_pool();
}

inline void check(const arrow::Status& status) {
  if (status.IsOutOfMemory()) {
    throw std::bad_alloc();
  }
  if (!status.ok()) {
    throw ArrowFailure(status.message());
  }
}

template <typename T>
T take(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace tenon::io
