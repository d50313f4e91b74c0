#pragma once

#include <functional>

#include "codegen/expr/emitter.h"

namespace tenon::codegen {

struct ListItem {
  SqlValue element;
  /// From 1.
  SqlValue place;
};

/// The loop of `lambda`, a Transform or a Filter, over `list`. `body` writes its second argument.
SqlValue emit_list_loop(const ExprScope& scope, const Expr& lambda, const SqlValue& list,
                        const std::function<SqlValue(const ListItem&)>& body);

}  // namespace tenon::codegen
