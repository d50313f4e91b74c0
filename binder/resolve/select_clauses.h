#pragma once

#include "binder/resolve/joins.h"

namespace tenon::resolve {

/// Binds all of a SELECT but its FROM and its LIMIT. Its own columns are those from `first_own` on.
bound::Select bind_clauses(const ast::Query& query, const BoundSource& from,
                           const OuterScope* outer, const Nesting& nesting, ColumnId first_own);

}  // namespace tenon::resolve
