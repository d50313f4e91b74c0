#include "codegen/jit/machines.h"

#include <array>
#include <map>
#include <mutex>
#include <utility>

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <pthread.h>

#include "common/error.h"

namespace tenon::codegen {
namespace {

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

struct Machines {
  Machines() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    switch_off_idle_passes();
    // A child cannot unlock what its parent's thread has locked, so it gets a new lock.
    pthread_atfork([] { get().in_use.lock(); }, [] { get().in_use.unlock(); },
                   [] { std::construct_at(&get().in_use); });
  }

  static Machines& get() {
    // Never destroyed: a host's threads may compile while it exits.
    static auto* const machines = new Machines;
    return *machines;
  }

  std::shared_mutex in_use;
  /// Taken only under `in_use`.
  std::mutex mutex;
  std::multimap<std::string, std::unique_ptr<Machine>> idle;
};

}  // namespace

FilePasses::FilePasses(llvm::TargetMachine& machine, llvm::CodeGenFileType type) {
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    throw Error(ErrorKind::Internal, "LLVM cannot write code for this machine");
  }
}

std::string FilePasses::run(llvm::Module& module) {
  bytes.clear();
  passes.run(module);
  return std::string(bytes);
}

LentMachine::LentMachine(std::string cpu) : no_fork_(Machines::get().in_use), cpu_(std::move(cpu)) {
  Machines& machines = Machines::get();
  if (const std::scoped_lock lock(machines.mutex); auto node = machines.idle.extract(cpu_)) {
    machine_ = std::move(node.mapped());
    return;
  }
  machine_ = std::make_unique<Machine>(make_machine(cpu_));
}

LentMachine::~LentMachine() {
  Machines& machines = Machines::get();
  const std::scoped_lock lock(machines.mutex);
  machines.idle.emplace(std::move(cpu_), std::move(machine_));
}

const std::string& host_description() {
  static const auto* const text =
      new std::string(llvm::sys::getHostCPUName().str() + host_features());
  return *text;
}

}  // namespace tenon::codegen
