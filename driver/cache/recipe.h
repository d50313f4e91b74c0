#pragma once

#include <expected>
#include <span>
#include <string>
#include <vector>

#include "planner/plan.h"

namespace tenon::driver {

/// All that the plan decides about some sides of one table: which rows they hold, in what layout,
/// and what is an error. It has no alias and nothing of the probing side, so other queries may have
/// the same. Where the sides depend on more than the table's rows, it gives the reason instead.
std::expected<std::string, std::string> recipe_of(const bound::Query& query, const plan::Plan& plan,
                                                  std::span<const size_t> sides,
                                                  const std::vector<bool>& wanted,
                                                  const std::vector<bool>& carried);

}  // namespace tenon::driver
