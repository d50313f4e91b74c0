#pragma once

#include <optional>
#include <vector>

#include "planner/lowering/join_chain.h"
#include "planner/plan.h"

/// Decides where each conjunct of one FROM and WHERE runs, and in which order the joins do.
namespace tenon::plan {

struct PlacedJoin {
  /// Its kind is INNER if WHERE has made it so.
  Link link;
  ExprPtr made_inner_by;
  std::vector<Comparison> keys;
  std::optional<Comparison> asof;
  std::vector<Conjunct> build_filters;
  std::vector<Conjunct> residuals;
  /// On the joined rows.
  std::vector<Conjunct> filters_after;
};

/// In each list, the conjuncts that cannot trap come first.
struct Placement {
  std::vector<Conjunct> driving_filters;
  /// In the order of probing.
  std::vector<PlacedJoin> joins;
};

struct PlacementRules {
  bool eager_single_side_traps = false;
  bool keep_written_order = false;
  /// A filter from ON stays at its join where that changes no trap, so that misses can name it.
  bool diagnose_misses = false;
};

[[noreturn]] void refuse_single_side_trap(const Conjunct& conjunct);

Placement place_conjuncts(const JoinChain& chain, const PlacementRules& rules);

}  // namespace tenon::plan
