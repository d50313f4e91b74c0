#include "runtime/exec/selection.h"

#include <bit>

#include "runtime/abi/lanes.h"

namespace tenon::runtime {
namespace {

/// Lists `first` plus the place of each bit, and says how many they are.
TENON_AVX2 uint32_t list_lanes(uint32_t bits, uint32_t first, uint32_t* list) {
  store_lanes(list, _mm256_add_epi32(places_of_bits(bits), in_each_lane(first)));
  return std::popcount(bits);
}

TENON_AVX2 uint32_t list_vectors_by_head(const uint32_t* heads, uint32_t count, bool matched,
                                         uint32_t* parents, uint32_t* matches) {
  const uint32_t flip = matched ? 0xFF : 0;
  size_t kept = 0;
  for (uint32_t first = 0; first < count; first += kVectorLanes) {
    const __m256i rows = load_lanes(heads + first);
    const uint32_t bits = top_bits(_mm256_cmpeq_epi32(rows, _mm256_setzero_si256())) ^ flip;
    store_lanes(matches + kept, _mm256_permutevar8x32_epi32(rows, places_of_bits(bits)));
    kept += list_lanes(bits, first, parents + kept);
  }
  return kept;
}

TENON_AVX2 uint32_t list_vectors_of_bits(std::span<const uint8_t> bits, uint32_t* places) {
  size_t kept = 0;
  for (uint32_t byte = 0; byte < bits.size(); ++byte) {
    kept += list_lanes(bits[byte], byte * kVectorLanes, places + kept);
  }
  return kept;
}

TENON_AVX2 uint32_t list_vectors_of_pieces(const uint32_t* ids, uint32_t count, uint32_t* starts) {
  const __m256i lane_before = _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6);
  size_t pieces = 0;
  for (uint32_t first = 0; first < count; first += kVectorLanes) {
    const __m256i rows = load_lanes(ids + first);
    const __m256i steps = _mm256_sub_epi32(rows, _mm256_permutevar8x32_epi32(rows, lane_before));
    const uint32_t follows = top_bits(_mm256_cmpeq_epi32(steps, in_each_lane(1)));
    pieces += list_lanes(follows ^ 0xFF, first, starts + pieces);
  }
  return pieces;
}

}  // namespace

uint32_t count_hits(const uint32_t* heads, uint32_t count) {
  return vectorised([=] {
    uint32_t hits = 0;
#pragma omp simd reduction(+ : hits)
    for (size_t tuple = 0; tuple < count; ++tuple) {
      hits += heads[tuple] != 0 ? 1 : 0;
    }
    return hits;
  });
}

uint32_t list_by_head(const uint32_t* heads, uint32_t count, bool matched, uint32_t* parents,
                      uint32_t* matches) {
  const uint32_t done = in_whole_vectors(count);
  size_t kept = done > 0 ? list_vectors_by_head(heads, done, matched, parents, matches) : 0;
  for (uint32_t tuple = done; tuple < count; ++tuple) {
    const uint32_t head = heads[tuple];
    parents[kept] = tuple;
    matches[kept] = head;
    kept += (head != 0) == matched ? 1 : 0;
  }
  return kept;
}

uint32_t list_bits(std::span<const uint8_t> bits, uint32_t* places) {
  if (uses_avx2()) {
    return list_vectors_of_bits(bits, places);
  }
  size_t kept = 0;
  for (uint32_t place = 0; place < bits.size() * 8; ++place) {
    places[kept] = place;
    kept += (bits[place / 8] >> (place % 8)) & 1;
  }
  return kept;
}

uint32_t list_pieces(std::span<const uint32_t> ids, uint32_t* starts) {
  const uint32_t done = in_whole_vectors(ids.size());
  size_t pieces = done > 0 ? list_vectors_of_pieces(ids.data(), done, starts) : 0;
  for (uint32_t index = done; index < ids.size(); ++index) {
    starts[pieces] = index;
    pieces += index % kVectorLanes == 0 || ids[index] != ids[index - 1] + 1 ? 1 : 0;
  }
  return pieces;
}

}  // namespace tenon::runtime
