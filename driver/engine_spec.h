#pragma once

#include <vector>

#include "planner/stages.h"
#include "runtime/stream/spec.h"

/// What the runtime is told of a plan.
namespace tenon::driver {

std::vector<runtime::Port> ports_of(const bound::Query& query, const plan::Plan& plan);

/// All but the fingerprint.
runtime::EngineSpec engine_spec_of(const bound::Query& query, const plan::Plan& plan,
                                   const Thresholds& thresholds);

/// Of a stage that groups by windows of time.
std::optional<runtime::WindowGrid> grid_of(const plan::Stage& stage);

/// For a table that is loaded with the `wanted` columns.
runtime::RowRules table_rules(const bound::Relation& table, const std::vector<bool>& wanted);

/// Adds the columns that `more` wants.
void also_want(std::vector<bool>& wanted, const std::vector<bool>& more);

/// Whether it is declared `WITH (rejects = true)`.
bool opts_into_rejects(const bound::Relation& relation);

}  // namespace tenon::driver
