#pragma once

#include "driver/query.h"
#include "job/inputs/inputs.h"
#include "job/spec/job_spec.h"

namespace tenon::job {

/// Refuses an output that is also an input under any name, and two outputs that are one file.
void guard_outputs(const JobSpec& spec, const driver::Query& query, const Inputs& inputs);

/// Throws now the error[io] that would otherwise come only after the tables have loaded.
void check_outputs_can_be_created(const JobSpec& spec);

}  // namespace tenon::job
