#pragma once

#include "planner/staging/rows.h"

namespace tenon::plan {

/// Rearranges the inner joins with which `rows` begin, if their tables are counted and one has
/// `least_rows`. The largest table drives. Tables that it reaches only through another are joined
/// to that one as it is built, so that their filters thin it.
void order_joins(const bound::Query& query, Rows& rows, size_t least_rows);

}  // namespace tenon::plan
