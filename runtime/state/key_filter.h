#pragma once

#include <algorithm>
#include <cstdint>

#include "common/buffer.h"
#include "common/prefetch.h"
#include "runtime/abi/abi.h"
#include "runtime/abi/fold.h"

namespace tenon::runtime {

/// A Bloom filter of hashes, with the bits of each in one word.
class KeyFilter {
 public:
  KeyFilter(const Account& account, size_t bytes)
      : count_(std::max<size_t>(bytes / sizeof(uint64_t), 1)),
        words_(account, count_ * sizeof(uint64_t)) {
    std::fill_n(words_.data<uint64_t>(), count_, 0);
  }

  void prefetch_for(uint64_t hash) const { prefetch(&word_of(hash)); }
  void add(uint64_t hash) { word_of(hash) |= bits_of(hash); }
  bool may_hold(uint64_t hash) const { return (word_of(hash) & bits_of(hash)) == bits_of(hash); }

 private:
  uint64_t& word_of(uint64_t hash) const {
    return words_.data<uint64_t>()[(UInt128{hash} * count_) >> 64];
  }

  static uint64_t bits_of(uint64_t hash) {
    constexpr int kBitsForAKey = 5;
    uint64_t choices = fold(hash, kHashFactor);
    uint64_t bits = 0;
    for (int bit = 0; bit < kBitsForAKey; ++bit, choices /= 64) {
      bits |= uint64_t{1} << (choices % 64);
    }
    return bits;
  }

  size_t count_;
  Buffer words_;
};

}  // namespace tenon::runtime
