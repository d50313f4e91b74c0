// Strings as keys. Their lengths vary at random, so from 8 to 40 bytes, which takes in most names
// and the text of a UUID, no branch depends on the length: five words are read, the last ones
// overlapping. Nothing past a string is ever read.

#define XXH_INLINE_ALL
#include <algorithm>
#include <bit>

#include <xxhash.h>

#include "runtime/abi/abi.h"
#include "runtime/abi/fold.h"
#include "runtime/abi/row_layout.h"

namespace tenon::runtime {
namespace {

constexpr uint64_t kWord = 8;
constexpr uint64_t kLongestShort = 5 * kWord;

bool is_short(uint64_t size) {
  return size - kWord <= kLongestShort - kWord;
}

uint64_t word_at(const char* bytes, uint64_t size, uint64_t index) {
  return load<uint64_t>(bytes + std::min(index * kWord, size - kWord));
}

/// All the bytes of a string shorter than a word.
uint64_t tiny_word(const char* bytes, uint64_t size) {
  if (size >= 4) {
    return load<uint32_t>(bytes) | (uint64_t{load<uint32_t>(bytes + size - 4)} << 32);
  }
  const auto at = [&](uint64_t index) { return uint64_t{static_cast<uint8_t>(bytes[index])}; };
  return size == 0 ? 0 : at(0) | (at(size / 2) << 8) | (at(size - 1) << 16);
}

}  // namespace

uint64_t hash_bytes(const char* bytes, uint64_t size) {
  if (is_short(size)) [[likely]] {
    const auto word = [&](uint64_t index) { return word_at(bytes, size, index); };
    return fold(word(0) ^ XXH_PRIME64_1, word(1) ^ XXH_PRIME64_2) +
           fold(word(2) ^ XXH_PRIME64_3, word(3) ^ XXH_PRIME64_4) +
           fold(word(4) ^ XXH_PRIME64_5, size ^ XXH_PRIME64_1);
  }
  if (size < kWord) {
    return fold(tiny_word(bytes, size) ^ XXH_PRIME64_2, size ^ XXH_PRIME64_1);
  }
  return XXH3_64bits(bytes, size);
}

bool same_bytes(const char* left, uint64_t left_size, const char* right, uint64_t right_size) {
  if (left_size != right_size) {
    return false;
  }
  if (is_short(left_size)) [[likely]] {
    const auto differ = [&](uint64_t index) {
      return word_at(left, left_size, index) ^ word_at(right, left_size, index);
    };
    return (differ(0) | differ(1) | differ(2) | differ(3) | differ(4)) == 0;
  }
  if (left_size < kWord) {
    return tiny_word(left, left_size) == tiny_word(right, left_size);
  }
  return std::memcmp(left, right, left_size) == 0;
}

void pack_bytes(char* slot, const char* bytes, uint64_t size) {
  store(slot, StringSlot{static_cast<uint32_t>(size), 0, bytes});
  if (size > 0 && size <= StringSlot::kInlineBytes) {
    std::memcpy(slot + offsetof(StringSlot, first_inline_bytes), bytes, size);
  }
}

int64_t order_of_bytes(const char* bytes, uint64_t size) {
  uint64_t word = 0;
  if (size > 0) {
    std::memcpy(&word, bytes, std::min(size, kWord));
  }
  return static_cast<int64_t>(std::byteswap(word) ^ (uint64_t{1} << 63));
}

}  // namespace tenon::runtime
