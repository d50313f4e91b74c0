#pragma once

#include <cstdint>
#include <string>

#include "driver/query.h"
#include "job/spec/job_spec.h"
#include "job/spec/supervisor.h"

namespace tenon::job {

enum class Stage : uint8_t { Ast, Bound, Plan, Llvm, Assembly };

struct ExplainRequest {
  Stage stage = Stage::Plan;
  /// Of the plan. Every other stage is plain text.
  driver::ExplainFormat format = driver::ExplainFormat::Text;
  /// Runs the query, and adds what each join did to a plan in text or JSON.
  bool analyze = false;
};

/// Shows how the query is run. It loads the tables whose files are at hand, and writes no output.
std::string explain(const JobSpec& spec, const ExplainRequest& request, Supervisor& supervisor);

}  // namespace tenon::job
