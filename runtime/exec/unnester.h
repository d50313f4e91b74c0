#pragma once

#include <cstdint>

#include "common/buffer.h"
#include "runtime/abi/code.h"

namespace tenon::runtime {

/// Walks the lists of a frame, and gives their items a frame at a time. Strings are not copied, so
/// it needs no more memory for a long list than for a short one.
class Unnester {
 public:
  explicit Unnester(const UnnestCode& code);

  /// For the kernel to fill.
  ValueArray* lists() const { return lists_.data<ValueArray>(); }
  /// As Call::items.
  const ValueArray* items() const { return items_.data<ValueArray>(); }

  /// Starts on the lists of so many tuples.
  void begin(uint32_t tuples);
  bool is_done() const { return tuple_ == tuples_; }

  /// Writes the next items, up to `capacity`, and the tuple of each. Says how many.
  uint32_t next(uint32_t* parents, uint32_t capacity);

 private:
  std::string_view list_of_tuple(size_t list) const;
  /// Writes the tuple's next `count` places from `first` on. Those from `size` on have no item.
  void write_items(uint32_t first, uint32_t count, size_t size);

  const UnnestCode& code_;
  Buffer lists_;
  Buffer items_;
  uint32_t tuples_ = 0;
  uint32_t tuple_ = 0;
  /// Within the lists of that tuple.
  size_t place_ = 0;
};

}  // namespace tenon::runtime
