#pragma once

#include <memory>

#include "runtime/exec/table_sink.h"

namespace tenon::runtime {

/// Builds a side on disk from the rows of a table.
std::unique_ptr<LoadingSink> make_disk_table_sink(const std::shared_ptr<const SideCode>& code,
                                                  const Account& account, const Options& options);

}  // namespace tenon::runtime
