#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

#include <emmintrin.h>

#include "common/buffer.h"
#include "common/prefetch.h"
#include "runtime/table/row_key.h"
#include "runtime/table/row_store.h"

namespace tenon::runtime {

/// The slots of a bucket that equal `wanted` under `mask`, one bit each.
inline uint32_t matching_slots(const uint32_t* bucket, uint32_t mask, uint32_t wanted) {
  const __m128i masks = _mm_set1_epi32(static_cast<int>(mask));
  const __m128i wants = _mm_set1_epi32(static_cast<int>(wanted));
  const auto* halves = reinterpret_cast<const __m128i*>(bucket);
  const __m128i low = _mm_cmpeq_epi32(_mm_and_si128(halves[0], masks), wants);
  const __m128i high = _mm_cmpeq_epi32(_mm_and_si128(halves[1], masks), wants);
  return _mm_movemask_ps(_mm_castsi128_ps(low)) | (_mm_movemask_ps(_mm_castsi128_ps(high)) << 4);
}

/// One row for each distinct key. The high half of a hash picks the bucket and the low half is the
/// tag. A full bucket overflows into the next, so a search ends at one whose last slot is free.
///
/// A probe reads a bucket and then a row. In a large table both miss the cache, so callers work on
/// a frame at a time and prefetch each before they read it.
class KeyIndex {
 public:
  using OnRepeat = std::function<void(uint32_t row, uint32_t other)>;

  KeyIndex(const RowStore& rows, RowKey key) : rows_(rows), key_(key) { reset(0); }

  size_t size() const { return size_; }
  size_t bytes() const { return buckets_ * kBucketSlots * sizeof(uint32_t); }
  void show(TableView& view) const;

  /// Empties the index, and sizes it for `keys` keys of the rows that there are.
  void reset(size_t keys);
  /// Makes room for `more` keys and rows. Slots found before are then void.
  void reserve(size_t more);

  uint64_t hash_of(const char* row) const;
  void prefetch_bucket(uint64_t hash) const { prefetch(bucket_of(hash)); }
  /// Prefetches the row that `find` will most likely compare.
  void prefetch_row(uint64_t hash) const {
    const uint32_t* bucket = bucket_of(hash);
    if (const uint32_t hits = matching_slots(bucket, ~row_mask_, tag_of(hash)); hits != 0) {
      prefetch(rows_.at(row_in(bucket + std::countr_zero(hits))));
    }
  }

  /// The slot of the row that has the key of `row`, or null.
  uint32_t* find(uint64_t hash, const char* row) const {
    for (uint32_t* bucket = bucket_of(hash);; bucket = after(bucket)) {
      for (uint32_t hits = matching_slots(bucket, ~row_mask_, tag_of(hash)); hits != 0;
           hits &= hits - 1) {
        uint32_t* slot = bucket + std::countr_zero(hits);
        if (key_.same(rows_.at(row_in(slot)), row)) {
          return slot;
        }
      }
      if (bucket[kBucketSlots - 1] == 0) {
        return nullptr;
      }
    }
  }
  uint32_t* find(const char* row) const { return find(hash_of(row), row); }

  uint32_t row_in(const uint32_t* slot) const { return *slot & row_mask_; }
  void replace(uint32_t* slot, uint32_t row) const { *slot = (*slot & ~row_mask_) | row; }
  /// The key must be new.
  void insert(uint64_t hash, uint32_t row);
  void erase(uint32_t* slot);

  /// Indexes every row of a table, and returns how many keys there are. `on_repeat(row, other)`
  /// hears of each row whose key is in the index under another row, on any of the threads.
  size_t insert_all(Parallelism parallelism, size_t partition_rows, const OnRepeat& on_repeat);
  /// Indexes rows whose keys are new and distinct.
  void insert_distinct(const uint32_t* ids, size_t count);

 private:
  uint32_t* bucket_of(uint64_t hash) const {
    return slots_ + (((hash >> 32) * buckets_ >> 32) * kBucketSlots);
  }
  uint32_t* after(uint32_t* bucket) const {
    bucket += kBucketSlots;
    return bucket == slots_ + (buckets_ * kBucketSlots) ? slots_ : bucket;
  }
  uint32_t tag_of(uint64_t hash) const {
    return (static_cast<uint32_t>(hash) | kSlotTaken) & ~row_mask_;
  }

  /// The slots are not yet cleared.
  void allocate(size_t keys, size_t rows);
  void clear() { std::memset(slots_, 0, bytes()); }
  /// Returns the row that stands for the key of `row`: itself, if it is the first. It gives 0 and
  /// does nothing if it would have to go on to the bucket `end`.
  uint32_t claim(uint32_t* bucket, uint32_t tag, uint32_t row, const uint32_t* end = nullptr);
  size_t claim_in_order(const OnRepeat& on_repeat);

  friend class PartitionedFill;

  const RowStore& rows_;
  RowKey key_;
  Buffer buffer_;
  uint32_t* slots_ = nullptr;
  uint64_t buckets_ = 0;
  uint32_t row_mask_ = 0;
  size_t size_ = 0;
  size_t tombstones_ = 0;
};

}  // namespace tenon::runtime
