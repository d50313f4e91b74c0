#pragma once

#include <vector>

#include "runtime/exec/task.h"

namespace tenon::runtime {

/// The keys with which `find` probed for a tuple.
std::vector<Value> keys_of(const ProbeCode& probe, const Call& call, uint32_t tuple);

/// Words the Verdicts of a probe's tuples from `begin` to below `end`.
void diagnose_misses(const ProbeCode& probe, const Call& call, uint32_t begin, uint32_t end,
                     MissList& misses);

}  // namespace tenon::runtime
