#include "codegen/jit/backend.h"

#include <mutex>

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <pthread.h>

#include "codegen/ir/internals.h"
#include "common/error.h"

namespace tenon::codegen {
namespace {

/// A function this long is compiled without optimisation, whose cost is more than linear.
constexpr unsigned kLongestOptimised = 20'000;
/// One this long is not even simplified first: that would take minutes, and leave it too long.
constexpr unsigned kLongestSimplified = 10 * kLongestOptimised;

/// Kernels are written with their invariants hoisted and their branches chosen, so these passes of
/// the back end only take time. This LLVM is tenon's own copy: no host sees the options.
void switch_off_idle_passes() {
  constexpr std::array<std::pair<const char*, const char*>, 22> kOptions{{
      {"disable-lsr", "true"},
      {"disable-mergeicmps", "true"},
      {"disable-constant-hoisting", "true"},
      {"disable-partial-libcall-inlining", "true"},
      {"disable-replace-with-vec-lib", "true"},
      {"disable-select-optimize", "true"},
      {"disable-early-taildup", "true"},
      {"disable-early-ifcvt", "true"},
      {"disable-machine-cse", "true"},
      {"disable-machine-sink", "true"},
      {"disable-postra-machine-licm", "true"},
      {"disable-postra-machine-sink", "true"},
      {"disable-ssc", "true"},
      {"disable-tail-duplicate", "true"},
      {"disable-copyprop", "true"},
      {"disable-post-ra", "true"},
      {"disable-x86-lea-opt", "true"},
      {"disable-x86-domain-reassignment", "true"},
      {"x86-cmov-converter", "false"},
      {"x86-machine-combiner", "false"},
      {"enable-misched", "false"},
      {"enable-shrink-wrap", "false"},
  }};
  for (const auto& [name, value] : kOptions) {
    if (llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name)) {
      option->addOccurrence(0, name, value);
    }
  }
}

/// LLVM's back end, which one thread uses at a time. It keeps its machines, as making one costs as
/// much as compiling a join, and it is never in use across a `fork`.
struct Backend {
  Backend() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    switch_off_idle_passes();
    pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                   [] { get().mutex.unlock(); });
  }

  static Backend& get() {
    // Never destroyed: a host's threads may compile while it exits.
    static auto* const backend = new Backend;
    return *backend;
  }

  std::mutex mutex;
  std::map<std::string, std::unique_ptr<llvm::TargetMachine>> machines;
};

std::string host_features() {
  std::string features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features += (features.empty() ? "" : ",");
    features += (feature.getValue() ? "+" : "-") + feature.getKey().str();
  }
  return features;
}

/// Code for another processor runs here, so it may use only what this one has.
void check_runs_here(const llvm::Target& target, const std::string& triple,
                     const std::string& cpu) {
  using Info = std::unique_ptr<llvm::MCSubtargetInfo>;
  const Info generic(target.createMCSubtargetInfo(triple, "", ""));
  if (!generic->isCPUStringValid(cpu)) {
    throw Error(ErrorKind::Binder, "SET cpu: there is no processor \"" + cpu + "\"", {},
                "use one of LLVM's names, such as x86-64 or x86-64-v3");
  }
  const Info named(target.createMCSubtargetInfo(triple, cpu, ""));
  if (!named->checkFeatures("+64bit")) {
    throw Error(ErrorKind::Unsupported, "SET cpu: " + cpu + " is not a 64-bit processor");
  }
  const auto host = llvm::sys::getHostCPUFeatures();
  for (const auto& feature : named->getEnabledProcessorFeatures()) {
    if (host.contains(feature.Key) && !host.lookup(feature.Key)) {
      throw Error(ErrorKind::Unsupported,
                  "SET cpu: " + cpu + " has " + feature.Key + ", which this processor lacks");
    }
  }
}

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& cpu) {
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string failure;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, failure);
  if (target == nullptr) {
    throw Error(ErrorKind::Internal, "LLVM has no back end for this machine: " + failure);
  }
  if (!cpu.empty()) {
    check_runs_here(*target, triple.str(), cpu);
  }
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, cpu.empty() ? llvm::sys::getHostCPUName() : cpu, cpu.empty() ? host_features() : "",
      {}, llvm::Reloc::PIC_, llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less));
}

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

std::string run_backend(Module& module, BackendOutput output) {
  Backend& backend = Backend::get();
  const std::scoped_lock lock(backend.mutex);
  const std::string& cpu = module.internals().cpu;
  if (!backend.machines.contains(cpu)) {
    backend.machines.emplace(cpu, make_machine(cpu));
  }
  llvm::TargetMachine& machine = *backend.machines.at(cpu);

  module.internals().define_constants();
  llvm::Module& code = module.internals().module;
  code.setTargetTriple(machine.getTargetTriple());
  code.setDataLayout(machine.createDataLayout());
  verify(code);
  optimise(code, machine);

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
