#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "codegen/ir/module.h"

namespace tenon::codegen {

/// Machine code, and what it points to. All of it is freed with this object.
class Code {
 public:
  /// Compiles `module`, which cannot be used again. Any thread may do so at any time. Unless
  /// `quick_rows` is 0 or the cache has better, the code is quick until its functions have seen so
  /// many rows. The call that passes that number optimises it.
  explicit Code(Module& module, size_t quick_rows = 0);
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  ~Code();

  /// `Function` is a pointer type.
  template <typename Function>
  Function find(std::string_view name) const {
    return reinterpret_cast<Function>(address_of(name));
  }

  /// Whether it is as fast as it will ever be.
  bool is_optimised() const;

 private:
  void* address_of(std::string_view name) const;

  struct Tiers;
  std::unique_ptr<Tiers> tiers_;
};

/// The optimised IR, and the assembly, of a module that is not used again.
std::string llvm_text(Module& module);
std::string assembly_text(Module& module);

}  // namespace tenon::codegen
