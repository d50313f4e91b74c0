#include "runtime/table/partitioned_fill.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/processor.h"
#include "runtime/abi/frame.h"

namespace tenon::runtime {
namespace {

/// An index of fewer parts is in the cache anyway.
constexpr size_t kFewestParts = 4;
/// Sorting writes to one cache line for each part, and these must stay in the cache.
constexpr size_t kMostParts = 256;

}  // namespace

PartitionedFill::PartitionedFill(KeyIndex& index, Parallelism parallelism, size_t partition_rows)
    : index_(index),
      shift_(std::bit_width(std::max(partition_rows / 8, index.buckets_ / kMostParts))),
      parts_(((index.buckets_ - 1) >> shift_) + 1),
      lanes_(parallelism.lanes_for(index.rows_.size())) {
  const size_t even_share = (index.rows_.size() << shift_) / index.buckets_ / lanes_.size();
  // An odd number of cache lines, so that the parts do not all meet in one set of the cache.
  room_ = (((even_share + (even_share / 8)) / 8) | 1) * 8;
}

bool PartitionedFill::is_worth_it() const {
  // Rows that all have one key would be leftovers, in a vector that doubles.
  const size_t entries = (lanes_.size() * parts_ * room_) + (3 * index_.rows_.size());
  return parts_ >= kFewestParts && 2 * entries * sizeof(Entry) < index_.rows_.account().room();
}

void PartitionedFill::sort_rows(uint32_t begin, uint32_t end, Lane& lane) const {
  lane.entries = Buffer(index_.rows_.account(), parts_ * room_ * sizeof(Entry));
  lane.leftovers = Counted<Entry>(index_.rows_.account());
  std::vector<const Entry*> limits;
  for (size_t part = 0; part < parts_; ++part) {
    lane.ends.push_back(start_of(lane, part));
    limits.push_back(start_of(lane, part + 1));
  }
  std::array<uint64_t, kFrame> hashes;
  for (uint32_t first = begin; first < end; first += kFrame) {
    const uint32_t run = std::min(kFrame, end - first);
    index_.key_.hash(index_.rows_.at(first), kInOrder.data(), run, hashes.data());
    vectorised([&, run, first, ends = lane.ends.data(), limits = limits.data(),
                buckets = index_.buckets_, tag_mask = ~index_.row_mask_, shift = shift_] {
      for (uint32_t index = 0; index < run; ++index) {
        const uint64_t hash = hashes[index];
        const Entry entry{
            static_cast<uint32_t>((hash >> 32) * buckets >> 32),
            ((static_cast<uint32_t>(hash) | kSlotTaken) & tag_mask) | (first + index)};
        const size_t part = entry.bucket >> shift;
        if (ends[part] == limits[part]) [[unlikely]] {
          lane.leftovers.push_back(entry);
        } else {
          prefetch_to_write(ends[part] + 8);
          *ends[part]++ = entry;
        }
      }
    });
  }
}

/// Places the entries whose tag is new to a bucket that has room, and gives the others. `counts`
/// has how many slots each bucket of the part has taken.
std::span<const PartitionedFill::Entry> PartitionedFill::place_plainly(std::span<Entry> entries,
                                                                       uint8_t* counts) const {
  vectorised([=, slots = index_.slots_, tag_mask = ~index_.row_mask_, mask = (1U << shift_) - 1] {
    uint32_t nowhere = 0;
    // No address of a store depends on a bucket's slots, so later loads need not wait for these.
    for (Entry& entry : entries) {
      uint32_t* const bucket = slots + (size_t{entry.bucket} * kBucketSlots);
      const uint32_t taken = counts[entry.bucket & mask];
      const uint32_t is_new = matching_slots(bucket, tag_mask, entry.slot & tag_mask) == 0 ? 1 : 0;
      const uint32_t fits = is_new & (taken < kBucketSlots ? 1 : 0);
      *(taken < kBucketSlots ? bucket + taken : &nowhere) = entry.slot & -fits;
      counts[entry.bucket & mask] = taken + fits;
      entry.slot &= fits - 1;
    }
  });
  size_t left = 0;
  for (const Entry entry : entries) {
    entries[left] = entry;
    left += entry.slot != 0 ? 1 : 0;
  }
  return entries.first(left);
}

/// Places entries that may meet their own key, or a full bucket.
void PartitionedFill::settle(std::span<const Entry> entries, const uint32_t* end, Lane& own,
                             const KeyIndex::OnRepeat& on_repeat) {
  const uint32_t row_mask = index_.row_mask_;
  const auto bucket_of = [&](Entry entry) {
    return index_.slots_ + (size_t{entry.bucket} * kBucketSlots);
  };
  for (size_t index = 0; index < entries.size(); ++index) {
    const Entry later = entries[std::min(index + (kRowsAhead / 2), entries.size() - 1)];
    const uint32_t hits = matching_slots(bucket_of(later), ~row_mask, later.slot & ~row_mask);
    prefetch(index_.rows_.at(later.slot & row_mask));
    prefetch(index_.rows_.at(bucket_of(later)[std::countr_zero(hits) % kBucketSlots] & row_mask));

    const Entry entry = entries[index];
    const uint32_t row = entry.slot & row_mask;
    const uint32_t other = index_.claim(bucket_of(entry), entry.slot - row, row, end);
    if (other == 0) {
      own.leftovers.push_back(entry);
    } else if (other != row) {
      on_repeat(row, other);
      ++own.repeats;
    }
  }
}

void PartitionedFill::fill_part(size_t part, Lane& own, const KeyIndex::OnRepeat& on_repeat) {
  uint32_t* const slots = index_.slots_;
  uint32_t* const end = slots + (std::min((part + 1) << shift_, index_.buckets_) * kBucketSlots);
  std::fill(slots + ((part << shift_) * kBucketSlots), end, 0);

  std::vector<uint8_t> counts(size_t{1} << shift_);
  std::vector<std::span<const Entry>> doubts;
  doubts.reserve(lanes_.size());
  for (const Lane& lane : lanes_) {
    doubts.push_back(place_plainly({start_of(lane, part), lane.ends[part]}, counts.data()));
  }
  for (const std::span<const Entry> entries : doubts) {
    settle(entries, end, own, on_repeat);
  }
}

size_t PartitionedFill::run(const KeyIndex::OnRepeat& on_repeat) {
  const size_t rows = index_.rows_.size();
  const size_t count = lanes_.size();
  run_lanes(count, [&](size_t lane) {
    sort_rows((rows * lane / count) + 1, (rows * (lane + 1) / count) + 1, lanes_[lane]);
  });
  run_lanes(count, [&](size_t lane) {
    for (size_t part = parts_ * lane / count; part < parts_ * (lane + 1) / count; ++part) {
      fill_part(part, lanes_[lane], on_repeat);
    }
  });
  size_t keys = rows;
  for (Lane& lane : lanes_) {
    settle(lane.leftovers, nullptr, lane, on_repeat);
    keys -= lane.repeats;
  }
  return keys;
}

}  // namespace tenon::runtime
