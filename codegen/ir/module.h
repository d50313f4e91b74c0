#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace tenon::codegen {

/// Functions on their way to machine code. Write them with a Builder, and compile them with
/// codegen/jit.h.
class Module {
 public:
  /// `cpu` is LLVM's name for a processor, or empty for this one.
  explicit Module(std::string cpu = {});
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

  struct Internals;
  Internals& internals() const { return *internals_; }

 private:
  void keep_erased(std::shared_ptr<const void> object);

  std::unique_ptr<Internals> internals_;
};

}  // namespace tenon::codegen
