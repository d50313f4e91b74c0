#pragma once

#include <string>

#include <llvm/IR/Module.h>

namespace tenon::codegen {

/// Quick code takes a fraction of the time to make, and runs a few times slower.
enum class Tier { Quick, Optimised };
enum class BackendOutput { Ir, Assembly, Object };

/// Not a kernel without a loop, which only calls the runtime, once for a frame.
bool gains_from_optimising(const llvm::Function& function);

/// Verifies and compiles `code`, and gives it in the form asked for. Threads may do so at once.
std::string run_backend(llvm::Module& code, const std::string& cpu, Tier tier,
                        BackendOutput output);

}  // namespace tenon::codegen
