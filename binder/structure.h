#pragma once

#include <functional>
#include <string>

#include "binder/expr.h"

namespace tenon {

/// Gives the text that stands for a Column node.
using ColumnNamer = std::function<std::string(const Expr& column)>;

/// A text that tells what an expression computes, and owes nothing to aliases, to spelling or to
/// how `to_sql` prints. Checkpoints hold these texts: they must stay the same from release to
/// release.
std::string structure_of(const Expr& expr, const ColumnNamer& name_of);

/// A name as it stands in such texts: quoted unless it is a plain word.
std::string structure_of(std::string_view name);

}  // namespace tenon
