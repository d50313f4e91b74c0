#pragma once

#include <string>

#include "planner/stages.h"

/// The plan for people and for programs. `layouts` are the head's, or null when there is no data.
namespace tenon::plan {

std::string to_text(const bound::Query& query, const Stages& stages, const Layouts* layouts);
std::string to_json(const bound::Query& query, const Stages& stages, const Layouts* layouts);
std::string to_dot(const bound::Query& query, const Stages& stages, const Layouts* layouts);

}  // namespace tenon::plan
