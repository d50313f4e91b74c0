#pragma once

#include <cstddef>

#include "common/text_pool.h"

namespace tenon::runtime {

/// The size of the values of `count` rows from `begin` on.
inline size_t value_bytes(const Batch& batch, size_t begin, size_t count) {
  size_t bytes = 0;
  for (const Column& column : batch.columns) {
    if (column.offsets != nullptr) {
      bytes += column.offsets[begin + count] - column.offsets[begin] + (count * sizeof(int32_t));
    } else if (column.values != nullptr) {
      // A dictionary may have to be expanded.
      bytes += count * (size_of(column.storage) + (column.pool ? column.pool->longest : 0));
    }
  }
  return bytes;
}

}  // namespace tenon::runtime
