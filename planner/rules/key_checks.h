#pragma once

#include "planner/plan.h"

/// Sides that no step probes.
namespace tenon::plan {

/// Indexes each table by its PRIMARY KEY, unless a join does, so that a broken key is found.
void add_key_checks(const bound::Query& query, Plan& plan);

/// Gives each filtered side a shadow, which tells a key that was filtered from one that never was.
void add_shadows(const bound::Query& query, Plan& plan);

}  // namespace tenon::plan
