#include "runtime/table/key_index.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "common/parallel.h"
#include "runtime/abi/frame.h"

namespace tenon::runtime {
namespace {

/// An erased slot of a full bucket, past which searches must go on.
constexpr uint32_t kTombstone = 1;
constexpr size_t kBucketBytes = kBucketSlots * sizeof(uint32_t);

/// At this load about one bucket in sixty is full, so nearly every probe reads one cache line.
constexpr double kKeysPerBucket = 3.2;
constexpr double kMostKeysPerBucket = 4.0;

/// How many rows ahead a loop prefetches.
constexpr uint32_t kAhead = 32;

}  // namespace

void KeyIndex::show(TableView& view) const {
  view.slots = slots_;
  view.size = buckets_;
  view.row_mask = row_mask_;
}

void KeyIndex::allocate(size_t keys, size_t rows) {
  const size_t buckets = static_cast<size_t>(static_cast<double>(keys) / kKeysPerBucket) + 2;
  buffer_ = Buffer(rows_.account(), (buckets + 1) * kBucketBytes);
  buckets_ = buckets;
  const size_t misalignment = -reinterpret_cast<uintptr_t>(buffer_.data()) % kBucketBytes;
  slots_ = reinterpret_cast<uint32_t*>(buffer_.data() + misalignment);
  std::memset(slots_, 0, bytes());
  row_mask_ = std::min<size_t>(std::bit_ceil(rows + 1), kSlotTaken) - 1;
  size_ = 0;
  tombstones_ = 0;
}

void KeyIndex::reset(size_t keys) {
  allocate(keys, rows_.end());
}

void KeyIndex::reserve(size_t more) {
  const auto used = static_cast<double>(size_ + tombstones_ + more);
  const bool rows_fit = rows_.end() + more <= row_mask_ || row_mask_ == kSlotTaken - 1;
  if (rows_fit && used <= static_cast<double>(buckets_) * kMostKeysPerBucket) {
    return;
  }
  Buffer kept(rows_.account(), size_ * sizeof(uint32_t));
  size_t count = 0;
  for (size_t index = 0; index < buckets_ * kBucketSlots; ++index) {
    kept.data<uint32_t>()[count] = row_in(slots_ + index);
    count += slots_[index] >> 31;
  }
  allocate(size_ + std::max(more, size_ / 2), 2 * (rows_.end() + more));
  insert_distinct(kept.data<uint32_t>(), count);
}

uint64_t KeyIndex::hash_of(const char* row) const {
  uint64_t hash = 0;
  key_.hash(row, kInOrder.data(), 1, &hash);
  return hash;
}

void KeyIndex::insert(uint64_t hash, uint32_t row) {
  uint32_t* bucket = bucket_of(hash);
  while (matching_slots(bucket, kSlotTaken, 0) == 0) {
    bucket = after(bucket);
  }
  uint32_t& slot = bucket[std::countr_zero(matching_slots(bucket, kSlotTaken, 0))];
  tombstones_ -= slot == kTombstone ? 1 : 0;
  slot = tag_of(hash) | row;
  ++size_;
}

void KeyIndex::erase(uint32_t* slot) {
  uint32_t* bucket = slot - ((slot - slots_) % kBucketSlots);
  // Only a bucket that was full can have overflowed.
  const bool was_full = bucket[kBucketSlots - 1] != 0;
  *slot = was_full ? kTombstone : 0;
  tombstones_ += was_full ? 1 : 0;
  --size_;
}

void KeyIndex::insert_distinct(const uint32_t* ids, size_t count) {
  std::array<uint64_t, kFrame> hashes;
  for (size_t begin = 0; begin < count; begin += kFrame) {
    const auto run = static_cast<uint32_t>(std::min<size_t>(kFrame, count - begin));
    key_.hash(rows_.at(0), ids + begin, run, hashes.data());
    for (uint32_t index = 0; index < run; ++index) {
      prefetch_bucket(hashes[std::min(index + kAhead, run - 1)]);
      insert(hashes[index], ids[begin + index]);
    }
  }
}

/// Returns the row that stands for the key of `row`: itself, if it is the first.
template <bool kShared>
[[gnu::always_inline]] inline uint32_t KeyIndex::claim(uint64_t hash, uint32_t row) {
  const uint32_t tag = tag_of(hash);
  for (uint32_t* bucket = bucket_of(hash);;) {
    // Free slots are read first: whoever takes one after that makes the exchange below fail.
    const uint32_t free = matching_slots(bucket, kSlotTaken, 0);
    std::atomic_signal_fence(kShared ? std::memory_order_seq_cst : std::memory_order_relaxed);
    for (uint32_t hits = matching_slots(bucket, ~row_mask_, tag); hits != 0; hits &= hits - 1) {
      const std::atomic_ref slot(bucket[std::countr_zero(hits)]);
      const uint32_t other = slot.load(std::memory_order_relaxed) & row_mask_;
      if (key_.same(rows_.at(other), rows_.at(row))) {
        return other;
      }
    }
    if (free == 0) {
      bucket = after(bucket);
      continue;
    }
    uint32_t& slot = bucket[std::countr_zero(free)];
    if constexpr (!kShared) {
      slot = tag | row;
      return row;
    }
    uint32_t empty = 0;
    if (std::atomic_ref(slot).compare_exchange_strong(empty, tag | row,
                                                      std::memory_order_relaxed)) {
      return row;
    }
  }
}

template <bool kShared>
size_t KeyIndex::claim_run(uint32_t begin, uint32_t end,
                           const std::function<void(uint32_t, uint32_t)>& on_repeat) {
  std::array<uint64_t, kFrame> hashes;
  size_t repeats = 0;
  for (uint32_t first = begin; first < end; first += kFrame) {
    const uint32_t run = std::min(kFrame, end - first);
    key_.hash(rows_.at(first), kInOrder.data(), run, hashes.data());
    for (uint32_t index = 0; index < std::min(run, kAhead); ++index) {
      prefetch_bucket(hashes[index]);
    }
    for (uint32_t index = 0; index < run; ++index) {
      prefetch_bucket(hashes[std::min(index + kAhead, run - 1)]);
      if (!kShared && repeats > 0) {
        prefetch_row(hashes[std::min(index + (kAhead / 2), run - 1)]);
      }
      const uint32_t row = first + index;
      if (const uint32_t other = claim<kShared>(hashes[index], row); other != row) {
        on_repeat(row, other);
        ++repeats;
      }
    }
  }
  return end - begin - repeats;
}

size_t KeyIndex::insert_all(Parallelism parallelism,
                            const std::function<void(uint32_t, uint32_t)>& on_repeat) {
  reset(rows_.size());
  if (parallelism.lanes_for(rows_.size()) == 1) {
    size_ = claim_run<false>(1, rows_.end(), on_repeat);
    return size_;
  }
  std::atomic<size_t> keys = 0;
  share_out(rows_.size(), parallelism, [&](size_t begin, size_t end) {
    keys += claim_run<true>(begin + 1, end + 1, on_repeat);
  });
  size_ = keys;
  return size_;
}

uint32_t next_candidate(const TableView* table, uint64_t hash, uint32_t previous) {
  const uint32_t tag = (static_cast<uint32_t>(hash) | kSlotTaken) & ~table->row_mask;
  bool past_previous = previous == 0;
  for (uint64_t index = (hash >> 32) * table->size >> 32;; index = (index + 1) % table->size) {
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
