#include "common/arrow/bits.h"

#include <algorithm>
#include <array>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tenon::arrow_c {
namespace {

/// For each byte, its eight bits as eight bytes.
constexpr auto kSpread = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    for (size_t bit = 0; bit < 8; ++bit) {
      table[byte][bit] = (byte >> bit) & 1;
    }
  }
  return table;
}();

/// How many of `count` bits from `first` on come before a byte boundary.
size_t bits_before_boundary(size_t first, size_t count) {
  return std::min(count, (8 - (first % 8)) % 8);
}

}  // namespace

bool all_bits_set(const void* bits, size_t first, size_t count) {
  const size_t end = first + count;
  const auto* bytes = static_cast<const uint8_t*>(bits);
  while (first < end) {
    if (first % 8 == 0 && end - first >= 64) {
      uint64_t word = 0;
      std::memcpy(&word, bytes + (first / 8), sizeof word);
      if (word != UINT64_MAX) {
        return false;
      }
      first += 64;
    } else if (!bit_at(bits, first++)) {
      return false;
    }
  }
  return true;
}

void bits_to_bytes(const void* bits, size_t first, size_t count, uint8_t* bytes) {
  size_t row = 0;
  for (const size_t head = bits_before_boundary(first, count); row < head; ++row) {
    bytes[row] = bit_at(bits, first + row);
  }
  const uint8_t* source = static_cast<const uint8_t*>(bits) + ((first + row) / 8);
#pragma GCC unroll 4
  for (; row + 8 <= count; row += 8) {
    std::memcpy(bytes + row, kSpread[*source++].data(), 8);
  }
  for (; row < count; ++row) {
    bytes[row] = bit_at(bits, first + row);
  }
}

size_t bytes_to_bits(const uint8_t* bytes, size_t count, uint8_t* bits) {
  size_t row = 0;
  size_t set = 0;
#ifdef __SSE2__
  __m128i sums = _mm_setzero_si128();
  for (; row + 16 <= count; row += 16) {
    const __m128i loaded = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + row));
    // The value behind a NULL BOOLEAN may be any byte.
    const __m128i ones = _mm_and_si128(loaded, _mm_set1_epi8(1));
    const auto mask = static_cast<uint16_t>(_mm_movemask_epi8(_mm_slli_epi64(ones, 7)));
    std::memcpy(bits + (row / 8), &mask, sizeof mask);
    sums = _mm_add_epi64(sums, _mm_sad_epu8(ones, _mm_setzero_si128()));
  }
  set = static_cast<size_t>(sums[0] + sums[1]);
#endif
  for (; row < count; row += 8) {
    unsigned byte = 0;
    for (size_t bit = 0; bit < std::min<size_t>(8, count - row); ++bit) {
      byte |= (bytes[row + bit] & 1U) << bit;
      set += bytes[row + bit] & 1U;
    }
    bits[row / 8] = static_cast<uint8_t>(byte);
  }
  return set;
}

}  // namespace tenon::arrow_c
