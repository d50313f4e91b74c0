#include <algorithm>

#include <fmt/format.h>

#include "planner/lookup.h"
#include "planner/rules/rules.h"

namespace tenon::plan {

void place_state(const bound::Query& query, Plan& plan) {
  for (size_t index = 0; index < plan.sides.size(); ++index) {
    Side& side = plan.sides[index];
    const bound::Relation& relation = query.relations[source_of(plan, index).relation];
    if (!relation.is_on_disk.value_or(query.settings.state_on_disk)) {
      continue;
    }
    side.is_on_disk = !side.index.keys.empty();
    const bool is_written = std::ranges::any_of(
        plan.joins, [&](const Join& join) { return join.side == index && !join.is_implied; });
    if (!side.is_on_disk && is_written) {
      plan.warnings.push_back(fmt::format(
          "{} stays in memory: state = 'disk' fetches rows by key, and its join has no equality",
          side.alias));
    }
  }
}

}  // namespace tenon::plan
