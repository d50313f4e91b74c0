#pragma once

#include "codegen/operators/kernel_writer.h"
#include "planner/stages.h"
#include "runtime/abi/summary_code.h"

namespace tenon::codegen {

/// `code` must stay where it is until the unit is linked.
void write_operation(Unit& unit, const plan::Stage& stage, runtime::OperationCode& code);

}  // namespace tenon::codegen
