#pragma once

#include <cstdint>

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
      : stride_(layout.stride),
        offset_(layout.fields[integer_field].offset),
        width_(size_of(layout.fields[integer_field].type.storage())) {}

  void hash(const char* rows, const uint32_t* ids, uint32_t count, uint64_t* hashes) const {
    if (width_ == 0) {
      kernels_.hash(rows, ids, count, hashes);
      return;
    }
    for (uint32_t index = 0; index < count; ++index) {
      hashes[index] = fold(kHashSeed ^ bits_in(rows + (ids[index] * stride_)), kHashFactor);
    }
  }

  bool same(const char* left, const char* right) const {
    return width_ == 0 ? kernels_.same(left, right) : bits_in(left) == bits_in(right);
  }

 private:
  uint64_t bits_in(const char* row) const {
    switch (width_) {
      case 1:
        return load<uint8_t>(row + offset_);
      case 2:
        return load<uint16_t>(row + offset_);
      case 4:
        return load<uint32_t>(row + offset_);
      [[likely]] default:
        return load<uint64_t>(row + offset_);
    }
  }

  KeyKernels kernels_;
  size_t stride_ = 0;
  size_t offset_ = 0;
  size_t width_ = 0;
};

}  // namespace tenon::runtime
