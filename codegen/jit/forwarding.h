#pragma once

#include <string>
#include <vector>

#include <llvm/IR/Module.h>

/// How quick code hands over to optimised code. Kernels keep nothing between calls, so that may
/// happen at any call.
namespace tenon::codegen {

/// A function `void* (void* owner, uint32_t function, uint32_t rows)`, and its first argument.
inline constexpr const char* kSuccessorSymbol = "tier.successor";
inline constexpr const char* kOwnerSymbol = "tier.owner";

/// The names of its functions, by the numbers that they are given here.
std::vector<std::string> function_names(const llvm::Module& module);

/// Makes each function first ask for its successor, and call that instead if it has one.
void add_forwarding(llvm::Module& module);

}  // namespace tenon::codegen
