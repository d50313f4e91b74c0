#pragma once

#include <string_view>

#include "common/type.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// The type that any of DuckDB's spellings stands for.
Type resolve_type(const ast::TypeName& name);

/// The same for a type within a string, which stands at `span`.
Type type_named(std::string_view text, Span span);

}  // namespace tenon::resolve
