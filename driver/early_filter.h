#pragma once

#include <vector>

#include "driver/query.h"

namespace tenon::driver {

/// Says which groups of a relation's rows the query may need, as far as a few columns tell.
///
/// Each group has one value for each of `columns`, which are places in the relation. A group that
/// gets `false` has no row that could change the result.
std::vector<bool> needed_groups(const Query& query, size_t relation,
                                const std::vector<size_t>& columns,
                                const std::vector<std::vector<Value>>& groups);

}  // namespace tenon::driver
