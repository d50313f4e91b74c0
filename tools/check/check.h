#pragma once

#include <string>
#include <vector>

#include "job/spec/job_spec.h"
#include "job/spec/supervisor.h"

namespace tenon {

struct CheckRequest {
  /// Scripts, files of cases, and folders, of which every `*.plan` counts.
  std::vector<std::string> paths;
  bool update = false;
  /// An update may put an error where none was expected.
  bool allow_errors = false;
};

/// `tenon check`: prints a diff for each plan that differs, and returns the exit code. `spec` has
/// the inputs and the parameters of the scripts.
int run_check(const CheckRequest& request, const job::JobSpec& spec, job::Supervisor& supervisor);

}  // namespace tenon
