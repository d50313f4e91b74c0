#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "job/spec/job_spec.h"
#include "job/spec/supervisor.h"

/// A job's own script, whose plan is kept in a file beside it.
namespace tenon::check {

/// `job.sql.plan` for `job.sql`.
std::filesystem::path plan_file_of(const std::filesystem::path& script);

/// Whether a file of this name and text is such a script, and no file of cases.
bool is_job(const std::filesystem::path& path, std::string_view text);

/// The plan, or the diagnostic. It loads no table, so that no change of rows changes it. `spec` has
/// the inputs and the parameters.
std::string outcome_of_job(const std::filesystem::path& script, job::JobSpec spec,
                           job::Supervisor& supervisor);

}  // namespace tenon::check
