#pragma once

#include <cstdint>

#include "common/prefetch.h"
#include "runtime/abi/abi.h"
#include "runtime/abi/fold.h"
#include "runtime/abi/row_layout.h"

namespace tenon::runtime {

/// Hashes and compares the keys of stored rows: by generated kernels or, for one integer that is
/// never NULL, by the code here, which spares the commonest join their compilation.
class RowKey {
 public:
  RowKey(KeyKernels kernels) : kernels_(kernels) {}
  RowKey(const RowLayout& layout, size_t integer_field)
      : stride_(layout.stride), integer_(layout.fields[integer_field]) {}

  void hash(const char* rows, const uint32_t* ids, uint32_t count, uint64_t* hashes) const {
    if (stride_ == 0) {
      kernels_.hash(rows, ids, count, hashes);
      return;
    }
    // A copy, which the stores to `hashes` cannot change.
    const RowKey key = *this;
    for (uint32_t index = 0; index < count; ++index) {
      const char* const row = rows + (ids[index] * key.stride_);
      prefetch(row + kBytesAhead);
      hashes[index] = fold(kHashSeed ^ key.integer_.bits_in(row), kHashFactor);
    }
  }

  bool same(const char* left, const char* right) const {
    return stride_ == 0 ? kernels_.same(left, right)
                        : integer_.bits_in(left) == integer_.bits_in(right);
  }

 private:
  static constexpr size_t kBytesAhead = 4096;

  KeyKernels kernels_;
  size_t stride_ = 0;
  IntegerField integer_;
};

}  // namespace tenon::runtime
