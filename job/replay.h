#pragma once

#include <functional>
#include <string_view>

#include "job/spec/job_spec.h"
#include "job/spec/supervisor.h"

namespace tenon::job {

/// Takes whole lines of JSON.
using Printer = std::function<void(std::string_view lines)>;

/// Runs the query on the lines of `spec.events`, on a clock that only they move.
void replay(const JobSpec& spec, Supervisor& supervisor, Printer print);

}  // namespace tenon::job
