#include "runtime/table/key_index.h"

#include <algorithm>
#include <array>

#include "runtime/abi/frame.h"
#include "runtime/table/partitioned_fill.h"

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
  row_mask_ = std::min<size_t>(std::bit_ceil(rows + 1), kSlotTaken) - 1;
  size_ = 0;
  tombstones_ = 0;
}

void KeyIndex::reset(size_t keys) {
  allocate(keys, rows_.end());
  clear();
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
  clear();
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

uint32_t KeyIndex::claim(uint32_t* bucket, uint32_t tag, uint32_t row, const uint32_t* end) {
  while (true) {
    for (uint32_t hits = matching_slots(bucket, ~row_mask_, tag); hits != 0; hits &= hits - 1) {
      const uint32_t other = row_in(bucket + std::countr_zero(hits));
      if (key_.same(rows_.at(other), rows_.at(row))) {
        return other;
      }
    }
    if (const uint32_t free = matching_slots(bucket, kSlotTaken, 0); free != 0) {
      bucket[std::countr_zero(free)] = tag | row;
      return row;
    }
    if (bucket + kBucketSlots == end) {
      return 0;
    }
    bucket = after(bucket);
  }
}

size_t KeyIndex::claim_in_order(const OnRepeat& on_repeat) {
  std::array<uint64_t, kFrame> hashes;
  size_t repeats = 0;
  for (uint32_t first = 1; first < rows_.end(); first += kFrame) {
    const uint32_t run = std::min(kFrame, rows_.end() - first);
    key_.hash(rows_.at(first), kInOrder.data(), run, hashes.data());
    for (uint32_t index = 0; index < std::min(run, kAhead); ++index) {
      prefetch_bucket(hashes[index]);
    }
    for (uint32_t index = 0; index < run; ++index) {
      prefetch_bucket(hashes[std::min(index + kAhead, run - 1)]);
      if (repeats > 0) {
        prefetch_row(hashes[std::min(index + (kAhead / 2), run - 1)]);
      }
      const uint32_t row = first + index;
      const uint32_t other = claim(bucket_of(hashes[index]), tag_of(hashes[index]), row);
      if (other != row) {
        on_repeat(row, other);
        ++repeats;
      }
    }
  }
  return rows_.size() - repeats;
}

size_t KeyIndex::insert_all(Parallelism parallelism, size_t partition_rows,
                            const OnRepeat& on_repeat) {
  allocate(rows_.size(), rows_.end());
  if (PartitionedFill fill(*this, parallelism, partition_rows); fill.is_worth_it()) {
    size_ = fill.run(on_repeat);
  } else {
    clear();
    size_ = claim_in_order(on_repeat);
  }
  return size_;
}

}  // namespace tenon::runtime
