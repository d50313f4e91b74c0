#pragma once

#include <memory>

#include "binder/bound_query.h"
#include "binder/resolve/budget.h"
#include "binder/resolve/scope.h"
#include "binder/resolve/subqueries.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// A part of FROM, and the names that it brings.
struct BoundSource {
  std::shared_ptr<const bound::From> from;
  Scope scope;
};

using BoundSourcePtr = std::unique_ptr<BoundSource>;

/// Makes `left` the join of itself with `right`.
void bind_join(const ast::Join& join, BoundSource& left, const BoundSource& right,
               const OuterScope* outer, Subqueries subqueries, Budget& budget);

/// The same for `left, right`, where an ON inside `right` reads `left`: `a, b JOIN c ON a.x = c.x`
/// becomes `a CROSS JOIN b JOIN c ON a.x = c.x`.
void splice_in_front(BoundSource& left, const BoundSource& right);

}  // namespace tenon::resolve
