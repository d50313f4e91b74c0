#pragma once

#include <array>
#include <memory>
#include <shared_mutex>
#include <string>

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

namespace tenon::codegen {

/// The passes that turn a module into a file's bytes.
struct FilePasses {
  FilePasses(llvm::TargetMachine& machine, llvm::CodeGenFileType type);

  std::string run(llvm::Module& module);

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream{bytes};
  llvm::legacy::PassManager passes;
};

struct Machine {
  std::unique_ptr<llvm::TargetMachine> target;
  /// For object code, by Tier. Setting them up takes a third of a quick compile.
  std::array<std::unique_ptr<FilePasses>, 2> passes;
};

/// One thread's use of LLVM's back end for a processor, or for this one if `cpu` is empty. The
/// process keeps its machines, as making one costs as much as compiling a join. None is in use
/// across a `fork`.
class LentMachine {
 public:
  explicit LentMachine(std::string cpu);
  LentMachine(const LentMachine&) = delete;
  LentMachine& operator=(const LentMachine&) = delete;
  ~LentMachine();

  Machine* operator->() const { return machine_.get(); }

 private:
  std::shared_lock<std::shared_mutex> no_fork_;
  std::string cpu_;
  std::unique_ptr<Machine> machine_;
};

/// The name and the features of this processor.
const std::string& host_description();

}  // namespace tenon::codegen
