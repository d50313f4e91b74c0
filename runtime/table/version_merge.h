#pragma once

#include <cstdint>
#include <optional>

#include "common/counted.h"
#include "runtime/abi/code.h"

namespace tenon::runtime {

/// The rows of an ASOF table whose times never fall, and whose probes look back.
struct VersionOrder {
  /// A merge keeps an entry for each key, which should stay in the cache.
  static constexpr size_t kMostKeys = size_t{1} << 16;

  /// By row, with INT64_MAX after the last.
  const int64_t* times = nullptr;
  const uint32_t* groups = nullptr;
  /// One more than the last row.
  uint32_t end = 0;
  size_t keys = 0;
};

/// One thread's walk through such a table beside probes that come in time order. It knows the
/// newest version of each key so far, so that a probe needs no search.
class VersionMerge {
 public:
  VersionMerge(const VersionOrder& order, const TableView& table, const SideCode& code,
               Finder finder);

  /// As `merge_versions`.
  bool merge(const KeyArray& times, uint32_t count, uint32_t* heads);

 private:
  /// It counts only if it is of the present walk.
  struct Newest {
    uint32_t row = 0;
    uint32_t walk = 0;
  };

  bool walk_to(int64_t first, int64_t last, size_t most_rows);
  uint32_t search(uint32_t group, uint32_t end) const;

  const VersionOrder& order_;
  const TableView& table_;
  /// What is taken from a probe's time, so that a version of that time passes.
  int64_t strictness_;
  /// Where a head row holds its group, unless the index gives that.
  std::optional<uint32_t> link_;
  /// By group plus one.
  Counted<Newest> newest_;
  uint32_t walk_ = 1;
  /// The first row that has not been passed.
  uint32_t next_ = 1;
};

}  // namespace tenon::runtime
