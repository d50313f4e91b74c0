#pragma once

#include <optional>

#include "planner/lowering/join_chain.h"
#include "planner/plan.h"

namespace tenon::plan {

/// Whether some side in `from` has a TTL.
bool has_ttl(const bound::Query& query, const bound::From& from);

/// What the declarations say of the right side of a join: nothing if no stream feeds it. Refuses
/// the forms that a stream cannot serve.
std::optional<StreamPolicy> policy_of(const bound::Query& query, const Link& link);

}  // namespace tenon::plan
