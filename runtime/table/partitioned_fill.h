#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/counted.h"
#include "runtime/table/key_index.h"

namespace tenon::runtime {

/// Fills a large index a part at a time, so that each part is in the cache while it is written, and
/// threads share none. The rows are first sorted into the parts by their buckets.
class PartitionedFill {
 public:
  /// The index has been sized for its rows, but not cleared.
  PartitionedFill(KeyIndex& index, Parallelism parallelism, size_t partition_rows);

  /// Not for a small index, nor where the budget is short of room to sort in.
  bool is_worth_it() const;
  /// As KeyIndex::insert_all.
  size_t run(const KeyIndex::OnRepeat& on_repeat);

 private:
  struct Entry {
    uint32_t bucket;
    uint32_t slot;
  };

  /// What one thread has sorted, and what it could not place.
  struct Lane {
    Buffer entries;
    /// For each part, the end of its entries.
    std::vector<Entry*> ends;
    Counted<Entry> leftovers;
    size_t repeats = 0;
  };

  Entry* start_of(const Lane& lane, size_t part) const {
    return lane.entries.data<Entry>() + (part * room_);
  }
  void sort_rows(uint32_t begin, uint32_t end, Lane& lane) const;
  void fill_part(size_t part, Lane& own, const KeyIndex::OnRepeat& on_repeat);
  std::span<const Entry> place_plainly(std::span<Entry> entries, uint8_t* counts) const;
  void settle(std::span<const Entry> entries, const uint32_t* end, Lane& own,
              const KeyIndex::OnRepeat& on_repeat);

  KeyIndex& index_;
  /// A part has 2 to this power of buckets.
  int shift_;
  size_t parts_;
  /// The entries that a lane can hold for each part.
  size_t room_;
  std::vector<Lane> lanes_;
};

}  // namespace tenon::runtime
