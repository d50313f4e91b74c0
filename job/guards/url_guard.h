#pragma once

#include <string>
#include <vector>

#include "job/spec/job_spec.h"

namespace tenon::job {

/// Refuses a URL where only a local file will do, and an output that would replace an object that
/// the job reads. `inputs` are the paths and globs that are given as data.
void guard_urls(const JobSpec& spec, const std::vector<std::string>& inputs);

}  // namespace tenon::job
