#include "codegen/jit/backend.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>

#include "codegen/jit/machines.h"
#include "common/error.h"

namespace tenon::codegen {
namespace {

/// A function this long is compiled without optimisation, whose cost is more than linear.
constexpr unsigned kLongestOptimised = 20'000;
/// One this long is not even simplified first: that would take minutes, and leave it too long.
constexpr unsigned kLongestSimplified = 10 * kLongestOptimised;

void verify(const llvm::Module& module) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(module, &stream)) {
    std::ranges::replace(faults, '\n', ' ');
    throw Error(ErrorKind::Internal, "the generated code is invalid: " + faults);
  }
}

/// These three passes give the speed of O3 on probe loops, in half the time.
void optimise(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::FunctionAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  analyses.registerPass([] { return llvm::AssumptionAnalysis(); });
  analyses.registerPass([] { return llvm::TargetLibraryAnalysis(); });
  analyses.registerPass([&] { return machine.getTargetIRAnalysis(); });

  llvm::FunctionPassManager passes;
  passes.addPass(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));
  passes.addPass(llvm::SimplifyCFGPass());
  passes.addPass(llvm::EarlyCSEPass());
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) {
      continue;
    }
    if (function.getInstructionCount() <= kLongestSimplified) {
      passes.run(function, analyses);
    }
    if (function.getInstructionCount() > kLongestOptimised) {
      function.addFnAttr(llvm::Attribute::NoInline);
      function.addFnAttr(llvm::Attribute::OptimizeNone);
    }
  }
}

}  // namespace

std::string run_backend(llvm::Module& code, const std::string& cpu, Tier tier,
                        BackendOutput output) {
  const LentMachine lent(cpu);
  llvm::TargetMachine& machine = *lent;
  machine.setOptLevel(tier == Tier::Quick ? llvm::CodeGenOptLevel::None
                                          : llvm::CodeGenOptLevel::Less);
  machine.setFastISel(tier == Tier::Quick);
  code.setTargetTriple(machine.getTargetTriple());
  code.setDataLayout(machine.createDataLayout());
  verify(code);
  if (tier == Tier::Optimised) {
    optimise(code, machine);
  }

  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  if (output == BackendOutput::Ir) {
    code.print(stream, nullptr);
    return std::string(text);
  }
  llvm::legacy::PassManager passes;
  const auto type = output == BackendOutput::Object ? llvm::CodeGenFileType::ObjectFile
                                                    : llvm::CodeGenFileType::AssemblyFile;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    throw Error(ErrorKind::Internal, "LLVM cannot write code for this machine");
  }
  passes.run(code);
  return std::string(text);
}

}  // namespace tenon::codegen
