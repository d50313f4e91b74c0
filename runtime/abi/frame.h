#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "runtime/abi/abi.h"

namespace tenon::runtime {

/// The numbers from 0 on.
inline constexpr std::array<uint32_t, kFrame> kInOrder = [] {
  std::array<uint32_t, kFrame> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

inline constexpr std::array<uint8_t, kFrame> kAllValid = [] {
  std::array<uint8_t, kFrame> ones{};
  ones.fill(1);
  return ones;
}();

/// Tuples of row numbers, as in Call::ids.
struct Frame {
  uint32_t count = 0;
  std::vector<const uint32_t*> ids;

  /// Whether tuple `i` has row `i` of the window.
  bool is_dense() const { return ids[0] == kInOrder.data(); }

  /// Drops the first tuples.
  void drop(uint32_t tuples) {
    count -= tuples;
    for (size_t slot = 0; slot < ids.size() && count > 0; ++slot) {
      ids[slot] = ids[slot] == nullptr ? nullptr : ids[slot] + tuples;
    }
  }
};

}  // namespace tenon::runtime
