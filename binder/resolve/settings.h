#pragma once

#include "binder/bound_query.h"
#include "binder/resolve/budget.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// Applies a SET, or one entry of SETTINGS.
void apply_setting(const ast::Option& setting, bound::Settings& settings, Budget& budget);

}  // namespace tenon::resolve
