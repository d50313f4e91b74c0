// A frame's way through the buckets of a KeyIndex.

#include <array>
#include <bit>

#include "common/prefetch.h"
#include "runtime/abi/frame.h"
#include "runtime/abi/lanes.h"
#include "runtime/table/key_index.h"

namespace tenon::runtime {
namespace {

uint32_t bucket_number(const TableView& table, uint64_t hash) {
  return (hash >> 32) * table.size >> 32;
}

uint32_t tag_for(const TableView& table, uint64_t hash) {
  return (static_cast<uint32_t>(hash) | kSlotTaken) & ~table.row_mask;
}

/// The bucket and the tag of each tuple.
struct Wanted {
  alignas(32) std::array<uint32_t, kFrame> buckets;
  alignas(32) std::array<uint32_t, kFrame> tags;
};

TENON_AVX2 void split_hashes(const TableView& table, const uint64_t* hashes, uint32_t count,
                             Wanted& wanted) {
  const __m256i halves_apart = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
  const __m256i size = in_each_lane(table.size);
  const __m256i row_mask = in_each_lane(table.row_mask);
  for (uint32_t first = 0; first < count; first += kVectorLanes / 2) {
    const __m256i four = load_lanes(hashes + first);
    const __m256i buckets = _mm256_mul_epu32(_mm256_srli_epi64(four, 32), size);
    const __m256i tags =
        _mm256_andnot_si256(row_mask, _mm256_or_si256(four, in_each_lane(kSlotTaken)));
    const __m256i both =
        _mm256_permutevar8x32_epi32(_mm256_blend_epi32(tags, buckets, 0xAA), halves_apart);
    _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(&wanted.buckets[first]),
                         reinterpret_cast<__m128i*>(&wanted.tags[first]), both);
  }
}

/// Each slot as a number: its row if it has the tag, `absent` if it is free, and else a greater.
TENON_AVX2 __m256i rank_slots(const uint32_t* slots, const Wanted& wanted, size_t tuple,
                              __m256i absent) {
  const __m256i bucket = load_lanes(slots + (size_t{wanted.buckets[tuple]} * kBucketSlots));
  return _mm256_min_epu32(_mm256_xor_si256(bucket, in_each_lane(wanted.tags[tuple])),
                          _mm256_or_si256(bucket, absent));
}

/// The least rank in each of the buckets of eight tuples, found by transposing them.
TENON_AVX2 __m256i least_ranks(const uint32_t* slots, const Wanted& wanted, size_t first,
                               __m256i absent) {
  __m256i pairs[4];
#pragma GCC unroll 4
  for (size_t pair = 0; pair < 4; ++pair) {
    const __m256i even = rank_slots(slots, wanted, first + (2 * pair), absent);
    const __m256i odd = rank_slots(slots, wanted, first + (2 * pair) + 1, absent);
    pairs[pair] =
        _mm256_min_epu32(_mm256_unpacklo_epi32(even, odd), _mm256_unpackhi_epi32(even, odd));
  }
  const __m256i low = _mm256_min_epu32(_mm256_unpacklo_epi64(pairs[0], pairs[1]),
                                       _mm256_unpackhi_epi64(pairs[0], pairs[1]));
  const __m256i high = _mm256_min_epu32(_mm256_unpacklo_epi64(pairs[2], pairs[3]),
                                        _mm256_unpackhi_epi64(pairs[2], pairs[3]));
  return _mm256_min_epu32(_mm256_permute2x128_si256(low, high, 0x20),
                          _mm256_permute2x128_si256(low, high, 0x31));
}

/// What is prefetched, and from where.
struct Fetcher {
  const char* rows;
  size_t stride;
  /// The last byte that is wanted of a row, or 0 if its first cache line will do.
  size_t last_byte;

  void row(uint32_t number) const {
    prefetch(rows + (number * stride));
    if (last_byte > 0) {
      prefetch(rows + (number * stride) + last_byte);
    }
  }
};

template <bool kPrefetches>
TENON_AVX2 [[gnu::flatten]] void match_vectors(const TableView& table, const uint64_t* hashes,
                                               Fetcher fetch, uint32_t count, uint32_t* heads) {
  Wanted wanted;
  split_hashes(table, hashes, count, wanted);
  const __m256i absent = in_each_lane(table.row_mask + 1);
  for (size_t first = 0; first < count; first += kVectorLanes) {
    const __m256i ranks = least_ranks(table.slots, wanted, first, absent);
    const __m256i capped = _mm256_min_epu32(ranks, absent);
    store_lanes(heads + first, _mm256_andnot_si256(absent, capped));
    // The key of a full bucket without its tag may lie in the next.
    for (uint32_t full = top_bits(_mm256_cmpeq_epi32(ranks, capped)) ^ 0xFF; full != 0;
         full &= full - 1) {
      const size_t tuple = first + std::countr_zero(full);
      heads[tuple] = next_candidate(&table, hashes[tuple], 0);
    }
#pragma GCC unroll 8
    for (size_t lane = 0; lane < (kPrefetches ? kVectorLanes : 0); lane += 2) {
      fetch.row(heads[first + lane]);
    }
  }
  for (size_t tuple = 0; kPrefetches && tuple < std::min(count, kRowsAhead); ++tuple) {
    fetch.row(heads[tuple]);
  }
}

void match_singly(const TableView& table, const uint64_t* hashes, Fetcher fetch, uint32_t count,
                  uint32_t* heads) {
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    const uint64_t hash = hashes[tuple];
    const uint32_t* bucket = table.slots + (size_t{bucket_number(table, hash)} * kBucketSlots);
    const uint32_t hits = matching_slots(bucket, ~table.row_mask, tag_for(table, hash));
    // Without a hit this is the last slot, which is 0 unless the bucket is full.
    const uint32_t slot = bucket[std::countr_zero(hits | (1U << (kBucketSlots - 1)))];
    const bool is_full = (slot & -static_cast<uint32_t>(hits == 0)) != 0;
    heads[tuple] = is_full ? next_candidate(&table, hash, 0) : slot & table.row_mask;
    fetch.row(heads[tuple]);
  }
}

}  // namespace

void find_candidates(const TableView* table, const uint64_t* hashes, uint32_t reach, uint32_t count,
                     uint32_t* heads) {
  constexpr uint32_t kCacheLine = 64;
  const bool is_one_line =
      reach == 0 || (reach <= table->stride && kCacheLine % table->stride == 0);
  const Fetcher fetch{table->rows, table->stride, is_one_line ? 0 : reach - 1};
  const uint32_t done = in_whole_vectors(count);
  if (done > 0) {
    const auto match = reach == 0 ? match_vectors<false> : match_vectors<true>;
    match(*table, hashes, fetch, done, heads);
  }
  match_singly(*table, hashes + done, fetch, count - done, heads + done);
}

void drop_null_keys(const uint8_t* valid, uint32_t count, uint32_t* heads) {
  if (valid == kAllValid.data()) {
    return;
  }
  vectorised([=] {
#pragma omp simd
    for (size_t tuple = 0; tuple < count; ++tuple) {
      heads[tuple] &= -uint32_t{valid[tuple]};
    }
  });
}

uint32_t next_candidate(const TableView* table, uint64_t hash, uint32_t previous) {
  const uint32_t tag = tag_for(*table, hash);
  bool past_previous = previous == 0;
  for (uint64_t index = bucket_number(*table, hash);;
       index = index + 1 == table->size ? 0 : index + 1) {
    const uint32_t* bucket = table->slots + (index * kBucketSlots);
    for (uint32_t hits = matching_slots(bucket, ~table->row_mask, tag); hits != 0;
         hits &= hits - 1) {
      const uint32_t row = bucket[std::countr_zero(hits)] & table->row_mask;
      if (past_previous) {
        return row;
      }
      past_previous = row == previous;
    }
    if (bucket[kBucketSlots - 1] == 0) {
      return 0;
    }
  }
}

}  // namespace tenon::runtime
