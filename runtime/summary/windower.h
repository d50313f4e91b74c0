#pragma once

#include "runtime/summary/sorter.h"

namespace tenon::runtime {

/// Window functions. It sorts the rows, and then holds a few whole partitions at a time.
class Windower final : public Collector {
 public:
  Windower(const WindowCode& code, Workspace& workspace)
      : code_(code), workspace_(workspace), sorter_(code.sort, workspace) {}

  void take(const Batch& rows) override { sorter_.take(rows); }
  std::optional<Batch> next() override;

 private:
  /// The next partitions, of no rows at the end.
  Batch read_partitions();

  const WindowCode& code_;
  Workspace& workspace_;
  Sorter sorter_;
  /// The first sorted rows of the next partition.
  Batch ahead_;
  /// Rows with their results, of which the first `given_` are gone.
  Batch done_;
  size_t given_ = 0;
};

}  // namespace tenon::runtime
