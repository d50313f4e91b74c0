#pragma once

#include "planner/staging/rows.h"

/// Guesses at numbers of rows, from the counts of tables and the forms of conditions.
namespace tenon::plan {

struct Estimate {
  /// Of its largest table. A join is taken to find one row for each of those.
  double largest = 0;
  /// The share of them that its conditions keep.
  double share = 1;

  double rows() const { return largest * share; }
};

/// Nothing if it reads a relation whose rows are not counted.
std::optional<Estimate> estimate(const bound::Query& query, const bound::FromPtr& from,
                                 const ExprPtr& where = nullptr);
std::optional<Estimate> estimate(const bound::Query& query, const bound::Select& select);

}  // namespace tenon::plan
