#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <immintrin.h>

#include "common/processor.h"

/// Eight row numbers at a time.
namespace tenon::runtime {

inline constexpr uint32_t kVectorLanes = 8;

/// For each byte, the places of its set bits, one in each byte from the lowest on.
inline constexpr std::array<uint64_t, 256> kPlacesOfBits = [] {
  std::array<uint64_t, 256> table{};
  for (size_t bits = 0; bits < table.size(); ++bits) {
    for (size_t place = kVectorLanes; place-- > 0;) {
      table[bits] = (bits >> place) % 2 == 1 ? (table[bits] << 8) | place : table[bits];
    }
  }
  return table;
}();

TENON_AVX2 inline __m256i load_lanes(const void* numbers) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(numbers));
}

TENON_AVX2 inline void store_lanes(void* numbers, __m256i lanes) {
  _mm256_storeu_si256(static_cast<__m256i*>(numbers), lanes);
}

TENON_AVX2 inline __m256i in_each_lane(uint32_t number) {
  return _mm256_set1_epi32(static_cast<int>(number));
}

/// The highest bit of each lane.
TENON_AVX2 inline uint32_t top_bits(__m256i lanes) {
  return _mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

TENON_AVX2 inline __m256i places_of_bits(uint32_t bits) {
  return _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<int64_t>(kPlacesOfBits[bits])));
}

/// How many of `count` numbers a loop of whole vectors takes. A plain loop does the others.
inline uint32_t in_whole_vectors(uint32_t count) {
  return uses_avx2() ? count / kVectorLanes * kVectorLanes : 0;
}

}  // namespace tenon::runtime
