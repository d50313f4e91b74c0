#pragma once

#include <memory>
#include <shared_mutex>
#include <string>

#include <llvm/Target/TargetMachine.h>

namespace tenon::codegen {

/// One thread's use of LLVM's back end for a processor, or for this one if `cpu` is empty. The
/// process keeps its machines, as making one costs as much as compiling a join. None is in use
/// across a `fork`.
class LentMachine {
 public:
  explicit LentMachine(std::string cpu);
  LentMachine(const LentMachine&) = delete;
  LentMachine& operator=(const LentMachine&) = delete;
  ~LentMachine();

  llvm::TargetMachine& operator*() const { return *machine_; }

 private:
  std::shared_lock<std::shared_mutex> no_fork_;
  std::string cpu_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

/// The name and the features of this processor.
const std::string& host_description();

}  // namespace tenon::codegen
