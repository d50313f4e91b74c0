#pragma once

#include <span>
#include <string>

#include "frontend/ast.h"

namespace tenon::resolve {

/// DuckDB's name for an output column that has no alias and is no plain column.
std::string default_column_name(const ast::Expr& expr,
                                std::span<const ast::NamedWindow> windows = {});

}  // namespace tenon::resolve
