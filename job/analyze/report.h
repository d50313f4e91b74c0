#pragma once

#include <string>

#include "job/analyze/analysis.h"

namespace tenon::job {

/// Lines that follow the text of the plan.
std::string analysis_text(const Analysis& analysis);
/// A JSON object, indented as a member of the plan's.
std::string analysis_json(const Analysis& analysis);

}  // namespace tenon::job
