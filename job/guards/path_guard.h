#pragma once

#include "driver/query.h"
#include "job/inputs/inputs.h"
#include "tools/cli/arguments.h"

namespace tenon::cli {

/// Refuses an output that is also an input under any name, and two outputs that are one file.
void guard_outputs(const Arguments& arguments, const driver::Query& query, const Inputs& inputs);

/// Throws now the error[io] that would otherwise come only after the tables have loaded.
void check_outputs_can_be_created(const Arguments& arguments);

}  // namespace tenon::cli
