#include "codegen/jit/backend.h"

#include <utility>

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>

#include "codegen/ir/internals.h"
#include "codegen/jit/machines.h"
#include "common/error.h"

namespace tenon::codegen {
namespace {

/// A function this long is compiled without optimisation, whose cost is more than linear.
constexpr unsigned kLongestOptimised = 20'000;
/// One this long is not even simplified first: that would take minutes, and leave it too long.
constexpr unsigned kLongestSimplified = 4 * kLongestOptimised;
constexpr size_t kLargestWithKeptPasses = size_t{32} << 10;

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
    const bool gains = gains_from_optimising(function);
    if (gains && function.getInstructionCount() <= kLongestSimplified) {
      passes.run(function, analyses);
    }
    if (!gains || function.getInstructionCount() > kLongestOptimised) {
      function.addFnAttr(llvm::Attribute::NoInline);
      function.addFnAttr(llvm::Attribute::OptimizeNone);
    }
  }
}

}  // namespace

bool gains_from_optimising(const llvm::Function& function) {
  if (function.isDeclaration()) {
    return false;
  }
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> loops;
  llvm::FindFunctionBackedges(function, loops);
  return !loops.empty() || !function.hasFnAttribute(kRowsAttribute);
}

std::string run_backend(llvm::Module& code, const std::string& cpu, Tier tier,
                        BackendOutput output) {
  const LentMachine lent(cpu);
  llvm::TargetMachine& machine = *lent->target;
  machine.setOptLevel(tier == Tier::Quick ? llvm::CodeGenOptLevel::None
                                          : llvm::CodeGenOptLevel::Less);
  machine.setFastISel(tier == Tier::Quick);
  code.setTargetTriple(machine.getTargetTriple());
  code.setDataLayout(machine.createDataLayout());
  verify(code);
  if (tier == Tier::Optimised) {
    optimise(code, machine);
  }

  if (output == BackendOutput::Ir) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    code.print(stream, nullptr);
    return text;
  }
  if (output == BackendOutput::Assembly) {
    return FilePasses(machine, llvm::CodeGenFileType::AssemblyFile).run(code);
  }
  std::unique_ptr<FilePasses>& kept = lent->passes[std::to_underlying(tier)];
  std::unique_ptr<FilePasses> passes =
      kept ? std::move(kept)
           : std::make_unique<FilePasses>(machine, llvm::CodeGenFileType::ObjectFile);
  std::string object = passes->run(code);
  // Passes hold on to the memory of their largest module.
  if (object.size() <= kLargestWithKeptPasses) {
    kept = std::move(passes);
  }
  return object;
}

}  // namespace tenon::codegen
