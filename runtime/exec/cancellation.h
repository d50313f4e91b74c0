#pragma once

#include <cstddef>
#include <functional>

#include "runtime/events/reports.h"

namespace tenon::runtime {

/// Throws Cancelled if the options say so, or if this thread is a lane of a cancelled call.
void check_cancelled(const Options& options);

/// As run_lanes, for work that may take long. Only the calling thread need know that the call is
/// cancelled: it goes on asking while it waits for the other lanes, and then stops them.
void run_cancellable_lanes(const Options& options, size_t lanes,
                           const std::function<void(size_t)>& work);

}  // namespace tenon::runtime
