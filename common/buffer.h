#pragma once

#include <cstddef>
#include <utility>

#include "common/budget.h"

namespace tenon {

/// Uninitialised memory, aligned to 16 bytes (to a page, if it is large), whose capacity is
/// reserved from an Account before it is allocated.
///
/// A large buffer lies in a block of the BufferPool. The rest of the block is only address space,
/// into which the buffer can grow without a move.
class Buffer {
 public:
  /// Bytes past `capacity()` that may be read and written, so that loops can move whole words.
  static constexpr size_t kSlack = 64;

  /// These two use the thread's current account, once they are large.
  Buffer() = default;
  explicit Buffer(size_t capacity) { reserve(capacity, 0); }
  Buffer(Account account, size_t capacity) : reservation_(std::move(account)) {
    reserve(capacity, 0);
  }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) {
      free_block();
    }
  }

  template <typename T = char>
  T* data() const {
    return static_cast<T*>(data_);
  }
  size_t capacity() const { return capacity_; }
  const Account& account() const { return reservation_.account(); }

  /// Makes room for `capacity` bytes, keeping the first `used`. Growth is geometric. Throws
  /// error[limit], and then changes nothing.
  void reserve(size_t capacity, size_t used) {
    if (data_ == nullptr || capacity > capacity_) {
      grow(capacity, used);
    }
  }
  /// Moves to a block in which it could grow to `capacity`, but reserves no more than it has.
  void expect(size_t capacity, size_t used);
  /// Gives back the reservation of the bytes past `capacity`.
  void shrink(size_t capacity);
  /// From now on the memory counts for nothing, as when it passes to the host.
  void leave_budget() { reservation_ = {}; }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(block_bytes_, other.block_bytes_);
    std::swap(capacity_, other.capacity_);
    reservation_ = std::move(other.reservation_);
  }
  void grow(size_t capacity, size_t used);
  void move_to_block(size_t bytes, size_t used);
  void free_block();

  void* data_ = nullptr;
  size_t block_bytes_ = 0;
  size_t capacity_ = 0;
  Reservation reservation_;
};

}  // namespace tenon
