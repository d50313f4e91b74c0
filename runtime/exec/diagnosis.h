#pragma once

#include <vector>

#include "runtime/abi/code.h"
#include "runtime/events/reports.h"

namespace tenon::runtime {

/// The keys with which `find` probed for a tuple.
std::vector<Value> keys_of(const ProbeCode& probe, const Call& call, uint32_t tuple);

/// Words the Verdicts of a probe's first `count` tuples.
void diagnose_misses(const ProbeCode& probe, const Call& call, uint32_t count,
                     std::vector<Miss>& misses);

/// Puts misses in driving order, and keeps one of those that a fan-out has repeated.
void settle_misses(std::vector<Miss>& misses);

}  // namespace tenon::runtime
