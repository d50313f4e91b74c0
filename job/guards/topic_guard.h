#pragma once

#include "driver/query.h"
#include "job/inputs/inputs.h"
#include "job/spec/job_spec.h"

namespace tenon::job {

/// Refuses an output topic that the query reads, and an output that cannot be made safe row by row
/// for a consumer group. It asks no broker.
void guard_topics(const JobSpec& spec, const driver::Query& query, Inputs& inputs);

}  // namespace tenon::job
