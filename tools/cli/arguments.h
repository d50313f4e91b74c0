#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "job/explain.h"
#include "job/spec/job_spec.h"
#include "tools/check/check.h"

namespace tenon::cli {

enum class Command : uint8_t { Run, Explain, Replay, Check };

struct Arguments {
  Command command = Command::Run;
  /// Its script has a path or else a text: no file has been read.
  job::JobSpec spec;
  job::ExplainRequest explain;

  CheckRequest check;
};

/// Throws error[usage]. Gives nothing once it has answered `--help` or `--version`.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace tenon::cli
