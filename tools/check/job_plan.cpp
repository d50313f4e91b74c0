#include "tools/check/job_plan.h"

#include <algorithm>

#include "frontend/parser.h"
#include "job/inputs/inputs.h"
#include "tools/check/golden_file.h"

namespace tenon::check {

std::filesystem::path plan_file_of(const std::filesystem::path& script) {
  return script.string() + ".plan";
}

bool is_job(const std::filesystem::path& path, std::string_view text) {
  // A line of dashes alone may be a comment of a script.
  const auto begin_a_plan = [](const std::string& line, const std::string& next) {
    return line == "====" ||
           (line == "----" && (next.starts_with("scan ") || next.starts_with("stage ") ||
                               next.starts_with("error[")));
  };
  const Lines lines = split_lines(text);
  return path.extension() == ".sql" && (lines.empty() || lines.back() != "----") &&
         std::ranges::adjacent_find(lines, begin_a_plan) == lines.end();
}

std::string outcome_of_job(const std::filesystem::path& script, job::JobSpec spec,
                           job::Supervisor& supervisor) {
  spec.script = job::read_script(script);
  try {
    job::Inputs inputs(spec, supervisor);
    Environment environment = inputs.environment();
    environment.count_rows = nullptr;
    return driver::Query(spec.script.sql, environment).explain();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) {
      throw;
    }
    return error.render(frontend::hide_option_values(spec.script.sql), script.filename().string());
  }
}

}  // namespace tenon::check
