#include "runtime/table/direct_lookup.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/prefetch.h"
#include "runtime/abi/frame.h"
#include "runtime/abi/lanes.h"

namespace tenon::runtime {
namespace {

/// A key below the least wraps to a place past the greatest. So does no other, as an index has
/// fewer than 2^31 slots.
template <typename Unsigned>
void find_places(const TableView& table, const KeyArray& keys, uint32_t count, uint32_t* places) {
  constexpr size_t kBlock = 64 / sizeof(Unsigned);
  const auto* const values = reinterpret_cast<const Unsigned*>(keys.values);
  const auto least = static_cast<Unsigned>(table.least_key);
  const auto size = static_cast<Unsigned>(table.size);
  size_t first = 0;
  for (; first + kBlock <= count; first += kBlock) {
    prefetch(values + first + kFrame);
#pragma omp simd
    for (size_t lane = 0; lane < kBlock; ++lane) {
      const Unsigned place = values[first + lane] - least;
      places[first + lane] = place < size ? place : size;
    }
  }
  for (; first < count; ++first) {
    places[first] = std::min<Unsigned>(values[first] - least, size);
  }
}

/// The slot of each key. That of an absent one is the last, which is empty.
void find_slots(const TableView& table, const KeyArray& keys, uint32_t width, uint32_t count,
                uint32_t* places) {
  if (width == sizeof(uint32_t)) {
    find_places<uint32_t>(table, keys, count, places);
  } else {
    find_places<uint64_t>(table, keys, count, places);
  }
  if (const uint8_t* const valid = keys.valid; valid != kAllValid.data()) {
    const auto last = static_cast<uint32_t>(table.size);
#pragma omp simd
    for (size_t tuple = 0; tuple < count; ++tuple) {
      const uint32_t place = places[tuple];
      places[tuple] = valid[tuple] != 0 ? place : last;
    }
  }
}

TENON_AVX2 void sift_vectors(const uint32_t* words, const uint32_t* places, uint32_t count,
                             uint8_t* bits) {
  for (uint32_t first = 0; first < count; first += kVectorLanes) {
    const __m256i lanes = load_lanes(places + first);
    const __m256i found = _mm256_i32gather_epi32(reinterpret_cast<const int*>(words),
                                                 _mm256_srli_epi32(lanes, 5), sizeof(uint32_t));
    bits[first / 8] &=
        top_bits(_mm256_sllv_epi32(found, _mm256_andnot_si256(lanes, in_each_lane(31))));
  }
}

}  // namespace

void look_up_directly(const TableView* table, const KeyArray* keys, uint32_t width, uint32_t count,
                      uint32_t* heads) {
  vectorised([=] {
    find_slots(*table, *keys, width, count, heads);
    if (const uint32_t* const slots = table->slots) {
#pragma GCC unroll 8
      for (size_t tuple = 0; tuple < count; ++tuple) {
        heads[tuple] = slots[heads[tuple]];
      }
      return;
    }
    const auto last = static_cast<uint32_t>(table->size);
#pragma omp simd
    for (size_t tuple = 0; tuple < count; ++tuple) {
      heads[tuple] = heads[tuple] == last ? 0 : heads[tuple] + 1;
    }
  });
}

uint32_t sift_keys(const TableView& table, const KeyArray& keys, uint32_t width, uint32_t count,
                   std::span<uint8_t> bits) {
  std::array<uint32_t, kFrame> places;
  vectorised([&] { find_slots(table, keys, width, count, places.data()); });
  const uint32_t done = in_whole_vectors(count);
  if (done > 0) {
    sift_vectors(table.key_bits, places.data(), done, bits.data());
  }
  for (uint32_t row = done; row < count; ++row) {
    const uint32_t is_absent = (~table.key_bits[places[row] / 32] >> (places[row] % 32)) & 1;
    bits[row / 8] &= ~(is_absent << (row % 8));
  }
  return vectorised([=] {
    uint32_t left = 0;
    for (const uint8_t byte : bits) {
      left += std::popcount(byte);
    }
    return left;
  });
}

}  // namespace tenon::runtime
