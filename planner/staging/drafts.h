#pragma once

#include "planner/stages.h"
#include "planner/staging/rows.h"

namespace tenon::plan {

/// A stage, before it is known which of its columns are read.
struct Draft {
  /// It only scans and joins. Its outputs are the first columns of the relation: the keys of a
  /// grouping, or else what passes through.
  bound::Select select;
  /// At most one of these three is set. Their results are the other columns.
  std::optional<std::vector<bound::AggregateCall>> aggregates;
  std::vector<bound::WindowCall> windows;
  std::vector<bound::OrderKey> order;
  /// As Sorting::most.
  std::optional<uint64_t> most;
  std::optional<size_t> relation;
};

/// Cuts the select of `query` into stages, of which the last gives its output.
std::vector<Draft> draft_stages(bound::Query& query, const Thresholds& thresholds);

/// The stage without its plan. `wanted` has an entry for each column of its relation.
Stage finish_draft(const Draft& draft, const std::vector<bool>& wanted);

/// The key of the head's grouping by which the watermark can close its groups, if there is one.
std::optional<TimeKey> find_time_key(const bound::Query& query, const Stage& head);

}  // namespace tenon::plan
