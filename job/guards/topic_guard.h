#pragma once

#include "driver/query.h"
#include "job/inputs/inputs.h"
#include "tools/cli/arguments.h"

namespace tenon::cli {

/// Refuses an output topic that the query reads, and an output that cannot be made safe row by row
/// for a consumer group. It asks no broker.
void guard_topics(const Arguments& arguments, const driver::Query& query, Inputs& inputs);

}  // namespace tenon::cli
