#pragma once

#include <map>
#include <vector>

#include "planner/plan.h"
#include "runtime/abi/code.h"

namespace tenon::codegen {

/// What each field of a side's rows holds. One value has one field, so a key and a stored column
/// that are the same share theirs.
struct SideLayout {
  /// Over the side's pipeline. Null for the two fields of SideCode::bounds.
  std::vector<ExprPtr> values;
  std::map<ColumnId, size_t> field_of_stored;
  /// Everything but the kernels and the steps.
  runtime::SideCode code;
};

/// Of the side that has this number.
SideLayout lay_out(const bound::Query& query, const plan::Plan& plan, size_t number);

}  // namespace tenon::codegen
