#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/script_memory.h"

namespace tenon::codegen {

/// Functions on their way to machine code. Write them with a Builder, and compile them with
/// codegen/jit.h.
class Module {
 public:
  /// `cpu` is LLVM's name for a processor, or empty for this one.
  explicit Module(std::string cpu = {}, ScriptMemory memory = ScriptMemory());
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// Keeps an object alive as long as the code, which may then use its address.
  template <typename T>
  T* keep(std::shared_ptr<T> object) {
    T* address = object.get();
    keep_erased(std::move(object));
    return address;
  }

  /// What is written into it, or kept by it, takes of this first.
  ScriptMemory& memory() { return memory_; }

  struct Internals;
  Internals& internals() const { return *internals_; }

 private:
  void keep_erased(std::shared_ptr<const void> object);

  std::unique_ptr<Internals> internals_;
  ScriptMemory memory_;
};

}  // namespace tenon::codegen
