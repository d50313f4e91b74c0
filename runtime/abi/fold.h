#pragma once

#include <cstdint>

#include "common/value.h"

namespace tenon::runtime {

/// The halves of a 128-bit product, XORed together: the mixing step of every hash.
inline uint64_t fold(uint64_t left, uint64_t right) {
  const UInt128 product = UInt128{left} * right;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

}  // namespace tenon::runtime
