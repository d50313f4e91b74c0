#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>

#include "common/counted.h"
#include "runtime/abi/code.h"
#include "runtime/table/key_index.h"

namespace tenon::runtime {

/// The ranges or the networks of a side that a stream feeds. They are sorted into classes by their
/// size, and within a class by their start. A range that holds a point starts no farther from it
/// than its class allows, so each class takes one short scan.
class LiveRanges {
 public:
  /// With what malloc keeps.
  static constexpr size_t kBytesForARow = 96;

  LiveRanges(const SideCode& code, const RowStore& rows, const KeyIndex& index)
      : code_(code), rows_(rows), index_(index) {}

  size_t bytes() const { return entries_.size() * kBytesForARow; }

  void add(uint32_t row);
  void remove(uint32_t row);

  /// Gives the rows of the tuple's key that may match it, in the order in which they came. For
  /// networks, all of them do.
  void collect(const ProbeScratch& scratch, uint64_t tuple, Counted<uint32_t>& rows) const;

 private:
  /// For a range, how many bits its length has. For a network, its length and its family.
  static constexpr uint32_t kClasses = 2 * 129;

  struct Entry {
    UInt128 start = 0;
    uint64_t key_hash = 0;
    uint32_t size_class = 0;
    uint32_t row = 0;

    bool operator<(const Entry& other) const {
      return std::tie(key_hash, size_class, start, row) <
             std::tie(other.key_hash, other.size_class, other.start, other.row);
    }
  };

  int64_t bound_of(uint32_t row, size_t field) const;
  Entry entry_of(uint32_t row) const;
  /// The least and the greatest start of an entry of the class that suits the tuple.
  std::pair<UInt128, UInt128> starts_for(const ProbeScratch& scratch, uint64_t tuple,
                                         uint32_t size_class) const;

  const SideCode& code_;
  const RowStore& rows_;
  const KeyIndex& index_;
  /// Each with when its row came.
  std::map<Entry, uint64_t> entries_;
  std::array<uint32_t, kClasses> class_sizes_{};
  uint64_t arrivals_ = 0;
};

}  // namespace tenon::runtime
