#pragma once

#include <cstddef>

#include "common/column.h"

namespace tenon::runtime {

/// The size of the values of `count` rows from `begin` on.
inline size_t value_bytes(const Batch& batch, size_t begin, size_t count) {
  size_t bytes = 0;
  for (const Column& column : batch.columns) {
    if (column.offsets != nullptr) {
      bytes += column.offsets[begin + count] - column.offsets[begin] + (count * sizeof(int32_t));
    } else if (column.values != nullptr) {
      bytes += count * size_of(column.storage);
    }
  }
  return bytes;
}

}  // namespace tenon::runtime
