#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "codegen/ir/module.h"

namespace tenon::codegen {

/// Machine code, and what it points to. All of it is freed with this object.
class Code {
 public:
  /// Optimises and compiles `module`, which cannot be used again. Any thread may do so at any time.
  explicit Code(Module& module);
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  ~Code();

  /// `Function` is a pointer type.
  template <typename Function>
  Function find(std::string_view name) const {
    return reinterpret_cast<Function>(address_of(name));
  }

 private:
  void* address_of(std::string_view name) const;

  struct Session;
  std::unique_ptr<Session> session_;
};

/// The optimised IR, and the assembly, of a module that is not used again.
std::string llvm_text(Module& module);
std::string assembly_text(Module& module);

}  // namespace tenon::codegen
