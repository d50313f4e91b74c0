#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "codegen/ir/module.h"
#include "codegen/jit/tiering.h"

namespace tenon::codegen {

/// Machine code, and what it points to. It is freed with this object, unless the cache keeps it.
class Code {
 public:
  /// Compiles `module`, which cannot be used again. Any thread may do so at any time.
  /// Quick code is optimised within the call that brings the tuples for it.
  explicit Code(Module& module, Tiering tiering = {});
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

  struct Tiers;
  std::shared_ptr<Tiers> tiers_;
};

/// The optimised IR, and the assembly, of a module that is not used again.
std::string llvm_text(Module& module);
std::string assembly_text(Module& module);

}  // namespace tenon::codegen
