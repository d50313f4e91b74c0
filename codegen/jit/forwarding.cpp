#include "codegen/jit/forwarding.h"

#include <llvm/IR/IRBuilder.h>

#include "codegen/ir/internals.h"

namespace tenon::codegen {
namespace {

llvm::Value* rows_of_call(llvm::IRBuilder<>& ir, llvm::Function& function) {
  if (!function.hasFnAttribute(kRowsAttribute)) {
    return ir.getInt32(0);
  }
  const uint64_t offset = function.getFnAttributeAsParsedInteger(kRowsAttribute);
  return ir.CreateLoad(ir.getInt32Ty(), ir.CreatePtrAdd(function.getArg(0), ir.getInt64(offset)));
}

void forward(llvm::Function& function, uint32_t number) {
  llvm::Module& module = *function.getParent();
  // After the entry block, whose stack slots must stay there.
  llvm::Instruction* const start = function.getEntryBlock().getTerminator();
  llvm::IRBuilder<> ir(start);
  const llvm::FunctionCallee ask = module.getOrInsertFunction(
      kSuccessorSymbol, ir.getPtrTy(), ir.getPtrTy(), ir.getInt32Ty(), ir.getInt32Ty());
  llvm::Value* const successor =
      ir.CreateCall(ask, {module.getOrInsertGlobal(kOwnerSymbol, ir.getInt8Ty()),
                          ir.getInt32(number), rows_of_call(ir, function)});
  auto* const hand_over = llvm::BasicBlock::Create(module.getContext(), "forward", &function);
  ir.CreateCondBr(ir.CreateIsNull(successor), start->getSuccessor(0), hand_over);
  start->eraseFromParent();

  ir.SetInsertPoint(hand_over);
  const llvm::SmallVector<llvm::Value*> arguments(llvm::make_pointer_range(function.args()));
  llvm::Value* const result = ir.CreateCall(function.getFunctionType(), successor, arguments);
  if (result->getType()->isVoidTy()) {
    ir.CreateRetVoid();
  } else {
    ir.CreateRet(result);
  }
}

}  // namespace

std::vector<std::string> function_names(const llvm::Module& module) {
  std::vector<std::string> names;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration()) {
      names.push_back(function.getName().str());
    }
  }
  return names;
}

void add_forwarding(llvm::Module& module) {
  uint32_t number = 0;
  for (const std::string& name : function_names(module)) {
    forward(*module.getFunction(name), number++);
  }
}

}  // namespace tenon::codegen
