#pragma once

#include "runtime/summary/collector.h"
#include "runtime/summary/frames.h"

namespace tenon::runtime {

/// The result of the call for each row.
Column window_column(const Partitions& partitions, const WindowCallCode& call,
                     const Options& options);

}  // namespace tenon::runtime
