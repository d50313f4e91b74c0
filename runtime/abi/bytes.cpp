// Strings as keys. Their lengths vary at random, so from 8 to 40 bytes, which takes in most names
// and the text of a UUID, no branch depends on the length: five words are read, the last ones
// overlapping. Nothing past a string is read unless it is known to be there.

#define XXH_INLINE_ALL
#include <algorithm>
#include <array>
#include <bit>

#include <emmintrin.h>
#include <xxhash.h>

#include "common/prefetch.h"
#include "common/processor.h"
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

/// How far ahead in a column's text a loop prefetches.
constexpr size_t kTextAhead = 2048;

/// Both can be read for kReadableText bytes, and `size` is no more.
bool same_padded(const char* left, const char* right, uint64_t size) {
  uint64_t equal = 0;
#pragma GCC unroll 3
  for (size_t place = 0; place < kReadableText; place += sizeof(__m128i)) {
    const __m128i same = _mm_cmpeq_epi8(load<__m128i>(left + place), load<__m128i>(right + place));
    equal |= static_cast<uint64_t>(_mm_movemask_epi8(same)) << place;
  }
  return (~equal & ((uint64_t{1} << size) - 1)) == 0;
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
  const bool is_inline = size <= StringSlot::kInlineBytes;
  store(slot, StringSlot{static_cast<uint32_t>(size), 0, is_inline ? nullptr : bytes});
  if (size > 0 && is_inline) {
    std::memcpy(slot + offsetof(StringSlot, first_inline_bytes), bytes, size);
  }
}

void hash_texts(const ColumnView* column, const uint32_t* ids, uint32_t count, uint64_t* hashes) {
  vectorised([=, text = column->values, offsets = column->offsets] {
    for (size_t tuple = 0; tuple < count; ++tuple) {
      const int32_t* const range = offsets + ids[tuple];
      prefetch(text + range[0] + kTextAhead);
      hashes[tuple] = hash_bytes(text + range[0], range[1] - range[0]);
    }
  });
}

void compare_texts(const TableView* table, uint32_t offset, const ColumnView* column,
                   const uint32_t* ids, uint32_t count, uint32_t* heads) {
  const char* const slots = table->rows + offset;
  const size_t stride = table->stride;
  const uintptr_t origin = table->origin;
  const ColumnView keys = *column;
  const int64_t last_padded = table->has_padded_text ? int64_t{keys.text_end} - kReadableText : -1;
  vectorised([=] {
    std::array<const char*, kFrame> stored;
    std::array<uint32_t, kFrame> sizes;
    for (size_t tuple = 0; tuple < count; ++tuple) {
      prefetch(slots + ((heads[tuple + kRowsAhead] & ~kSlotTaken) * stride));
      const std::string_view text =
          string_in(slots + ((heads[tuple] & ~kSlotTaken) * stride), origin);
      stored[tuple] = text.data();
      sizes[tuple] = text.size();
    }
    for (size_t tuple = 0; tuple < count; ++tuple) {
      const char* const ahead = stored[std::min<size_t>(tuple + kRowsAhead, count - 1)];
      prefetch(ahead);
      prefetch(ahead + kReadableText - 1);
      const int32_t* const range = keys.offsets + ids[tuple];
      const char* const key = keys.values + range[0];
      const uint32_t size = range[1] - range[0];
      const bool same = size <= kReadableText && range[0] <= last_padded
                            ? same_padded(key, stored[tuple], size) & (size == sizes[tuple])
                            : same_bytes(key, size, stored[tuple], sizes[tuple]);
      const uint32_t head = heads[tuple] & -uint32_t{keys.valid[ids[tuple]]};
      heads[tuple] = head | (static_cast<uint32_t>(!same & (head != 0)) << 31);
    }
  });
}

int64_t order_of_bytes(const char* bytes, uint64_t size) {
  uint64_t word = 0;
  if (size > 0) {
    std::memcpy(&word, bytes, std::min(size, kWord));
  }
  return static_cast<int64_t>(std::byteswap(word) ^ (uint64_t{1} << 63));
}

}  // namespace tenon::runtime
