#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/exec/faults.h"
#include "runtime/table/table_set.h"

namespace tenon::runtime {

struct LoadedTables {
  /// One for each side that was asked for.
  std::vector<std::shared_ptr<Table>> tables;
  uint64_t rejected_rows = 0;
};

/// Reads a table once, into each of `sides`. A row that one of them rejects reaches none. `probed`
/// holds the sides that their pipelines probe.
LoadedTables load_table(Source& source, const RowRules& rules,
                        const std::vector<std::shared_ptr<const SideCode>>& sides,
                        const TableSet& probed, const Options& options);

}  // namespace tenon::runtime
