#pragma once

#include <vector>

#include "common/column_bounds.h"
#include "driver/query.h"

namespace tenon::runtime {
struct TableSet;
}

/// What a source may leave out of a relation, as it could not change the result.
namespace tenon::driver {

/// From the comparisons with constants that are the first thing to happen to its rows.
std::vector<ColumnBounds> bounds_from_filters(const Query& query, size_t relation);

/// For the driving relation, from the keys of the tables that drop its rows. They hold only while
/// those tables are not replaced.
std::vector<ColumnBounds> bounds_from_keys(const Query& query, const runtime::TableSet& tables);

}  // namespace tenon::driver
