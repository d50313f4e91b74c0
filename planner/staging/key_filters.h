#pragma once

#include "planner/staging/rows.h"

/// Handing the keys of a few left rows to the scan of a large right side, which is then built, or
/// grouped, only from the rows that can match.
namespace tenon::plan {

bool is_worth_filtering(const bound::Query& query, const Rows& left, const bound::Join& join,
                        size_t least_rows);

/// The right side of `join`, filtered by the keys of `left`, which must be cheap to read again.
bound::FromPtr filtered_by_keys(bound::Query& query, const bound::FromPtr& left,
                                const bound::Join& join);

}  // namespace tenon::plan
