#pragma once

#include "binder/tree.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// Combines the bound operands of `query.set`, and binds the ORDER BY after them.
bound::Select bind_set_operation(const ast::Query& query, std::vector<bound::Select> operands,
                                 bound::NewColumns columns);

}  // namespace tenon::resolve
