#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/ir/builder.h"
#include "codegen/ir/module.h"

namespace tenon::codegen {

/// The symbol of the table of constants: an array of pointers, which is filled in after linking.
inline constexpr const char* kConstantsSymbol = "constants";

/// See Builder::counts_rows_at.
inline constexpr const char* kRowsAttribute = "rows-at";

struct Module::Internals {
  /// Gives the table of constants its size, once all functions are written.
  void define_constants();

  std::string cpu;
  llvm::LLVMContext context;
  llvm::Module module{"tenon", context};
  /// The C++ functions that the code calls, by the names it uses.
  std::map<std::string, void*> helpers;
  /// Each address that the code uses, and its place in the table of constants.
  std::map<const void*, size_t> constants;
  std::vector<std::shared_ptr<const void>> kept;
};

struct Builder::Internals {
  explicit Internals(Module& owner) : module(owner), ir(owner.internals().context) {}

  llvm::Type* type_of(Kind kind);

  Module& module;
  llvm::IRBuilder<> ir;
  llvm::Function* function = nullptr;
};

inline llvm::IRBuilder<>& ir_of(Val value) {
  return value.builder->internals().ir;
}

}  // namespace tenon::codegen
