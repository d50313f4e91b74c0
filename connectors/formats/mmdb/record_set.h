#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tenon::io::mmdb {

/// The distinct records of a file, as one bit for each byte of its data section.
class RecordSet {
 public:
  explicit RecordSet(uint32_t data_bytes) : words_((data_bytes / kWordBits) + 1) {}

  void add(uint32_t offset) { words_[offset / kWordBits].bits |= bit_of(offset); }

  /// Call after the last `add`. It numbers the records from 0, in the order of their offsets.
  void number() {
    for (Word& word : words_) {
      word.records_before = count_;
      count_ += std::popcount(word.bits);
    }
  }

  size_t count() const { return count_; }
  size_t held_bytes() const { return words_.size() * sizeof(Word); }

  uint32_t number_of(uint32_t offset) const {
    const Word& word = words_[offset / kWordBits];
    return word.records_before + std::popcount(word.bits & (bit_of(offset) - 1));
  }

  /// Calls `visit(offset)` for each, in order.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint32_t bits = words_[i].bits; bits != 0; bits &= bits - 1) {
        visit(static_cast<uint32_t>((i * kWordBits) + std::countr_zero(bits)));
      }
    }
  }

 private:
  static constexpr uint32_t kWordBits = 32;

  struct Word {
    uint32_t bits = 0;
    uint32_t records_before = 0;
  };

  static uint32_t bit_of(uint32_t offset) { return uint32_t{1} << (offset % kWordBits); }

  std::vector<Word> words_;
  uint32_t count_ = 0;
};

}  // namespace tenon::io::mmdb
