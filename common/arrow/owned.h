#pragma once

#include <memory>
#include <utility>

#include "api/include/tenon/arrow_abi.h"

/// Arrow's C interfaces to and from tenon's columns, without libarrow.
namespace tenon::arrow_c {

/// Owns an ArrowSchema, an ArrowArray or an ArrowArrayStream, and releases it.
template <typename Struct>
class Owned {
 public:
  Owned() = default;
  /// Moves from `source`, which is left marked as released.
  explicit Owned(Struct* source) : value_(*source) { source->release = nullptr; }
  Owned(Owned&& other) noexcept : Owned(&other.value_) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Owned() {
    if (value_.release != nullptr) {
      value_.release(&value_);
    }
  }

  explicit operator bool() const { return value_.release != nullptr; }
  Struct* get() { return &value_; }
  const Struct& operator*() const { return value_; }
  const Struct* operator->() const { return &value_; }

 private:
  Struct value_{};
};

/// A record batch, released when its last column is gone.
using SharedArray = std::shared_ptr<const ArrowArray>;

/// Moves from `array`, and releases it even if this call throws.
inline SharedArray adopt(ArrowArray* array) {
  auto owned = std::make_shared<Owned<ArrowArray>>(Owned(array));
  const ArrowArray* held = owned->get();
  return {std::move(owned), held};
}

}  // namespace tenon::arrow_c
