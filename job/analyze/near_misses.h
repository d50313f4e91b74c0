#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "job/analyze/missed_keys.h"
#include "planner/plan.h"
#include "runtime/engine.h"

namespace tenon::job {

/// Missed keys that would match a stored one, were their text tidied.
struct NearMiss {
  /// Such as `letter case and spaces`.
  std::string differences;
  /// The join's keys, written so that they match.
  std::string expression;
  /// Among the missed keys that were remembered.
  uint64_t rows = 0;
  std::vector<Value> example_missed;
  std::vector<Value> example_stored;
};

/// One for each set of differences, the one that costs the most rows first. The last one mends all
/// of them together.
std::vector<NearMiss> find_near_misses(const runtime::Engine& engine, std::string_view alias,
                                       const plan::Join& join, std::span<const MissedKey> missed);

}  // namespace tenon::job
