#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binder/bound_query.h"
#include "binder/resolve/budget.h"
#include "binder/resolve/scope.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// One column of a select list whose stars are written out.
struct ListItem {
  /// The expression that is still to be bound, or null for a `column` that a star gave.
  const ast::Expr* written = nullptr;
  bound::Output column;
  std::optional<std::string> alias;
};

/// Appends the columns of `star` to `items`.
void expand_star(const ast::Star& star, const Scope& scope, Budget& budget,
                 std::vector<ListItem>& items);

}  // namespace tenon::resolve
