#pragma once

#include <cstdint>

#include "job/spec/job_spec.h"
#include "job/spec/supervisor.h"

namespace tenon::job {

enum class Outcome : uint8_t {
  /// The input ended, or a live job was stopped with all its rows written.
  Complete,
  /// A stop came before the end of a bounded job, or a reader took no more after it.
  Unfinished,
};

/// Runs the job to its end, or until the supervisor wants a stop. Throws an Error, or
/// io::OutputClosed if the reader of the output has gone.
Outcome run(const JobSpec& spec, Supervisor& supervisor);

}  // namespace tenon::job
