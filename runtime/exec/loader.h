#pragma once

#include <memory>
#include <vector>

#include "runtime/exec/executor.h"
#include "runtime/exec/faults.h"
#include "runtime/table/frozen_table.h"

namespace tenon::runtime {

/// Fills one side from the rows of a table.
class Loader {
 public:
  /// `tables` holds the sides that this one's pipeline probes. `check_size` hears how many bytes
  /// the side has grown to, and may throw.
  Loader(const std::shared_ptr<const SideCode>& code, const TableSet& tables,
         const Options& options, std::function<void(size_t)> check_size);

  /// Returns the rows that it rejected, and passes over those in `invalid`.
  std::vector<SetAside> add(const FaultReporter& faults, const std::vector<SetAside>& invalid);
  /// Makes room for the rest of a table of which this share has been added.
  void expect_rest(double share);
  /// Whether its LIMIT has been reached.
  bool has_enough() const { return limits_.reached; }
  size_t bytes() const;
  std::shared_ptr<Table> finish();

 private:
  struct Lane {
    std::unique_ptr<Executor> executor;
    Arena strings;
  };
  struct Tally {
    size_t rows = 0;
    uint64_t null_keys = 0;
    uint64_t common_flags = ~uint64_t{0};
  };

  Lane& lane(size_t index);
  /// Packs a window at `place(tally.rows, frame size)`.
  template <typename Place>
  std::optional<Stop> pack(Lane& lane, const Batch& batch, size_t begin, uint32_t count,
                           Tally& tally, const Place& place);
  void commit(const Tally& tally);
  /// Packs up to the row at which it stops.
  std::optional<Stop> add_serially(const Batch& batch, size_t begin, size_t end);
  void add_in_parallel(const FaultReporter& faults, size_t lanes);

  const SideCode& code_;
  const TableSet& tables_;
  const Options& options_;
  std::function<void(size_t)> check_size_;
  std::shared_ptr<FrozenTable> table_;
  std::vector<Lane> lanes_;
  Limits limits_;
  uint32_t widest_window_ = kFrame;
};

/// Reads a table once, into each of `loaders`. Returns how many rows were rejected.
uint64_t load_table(Source& source, const RowRules& rules, const Options& options,
                    std::vector<Loader>& loaders);

}  // namespace tenon::runtime
