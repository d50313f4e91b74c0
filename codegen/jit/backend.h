#pragma once

#include <string>

#include "codegen/ir/module.h"

namespace tenon::codegen {

enum class BackendOutput { Ir, Assembly, Object };

/// Verifies and optimises `module`, and gives it in the form asked for.
std::string run_backend(Module& module, BackendOutput output);

}  // namespace tenon::codegen
