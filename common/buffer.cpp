#include "common/buffer.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "common/buffer_pool.h"

namespace tenon {
namespace {

/// A smaller buffer is not worth a reservation, unless it names its account.
constexpr size_t kSmallestCounted = size_t{16} << 10;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// Sanitizers see only what malloc hands out.
constexpr size_t kSmallestPooled = SIZE_MAX;
#else
constexpr size_t kSmallestPooled = size_t{64} << 10;
#endif

size_t block_for(size_t capacity) {
  if (capacity > SIZE_MAX / 4) {
    throw std::bad_alloc();
  }
  const size_t bytes = capacity + Buffer::kSlack;
  return bytes < kSmallestPooled ? bytes : std::bit_ceil(bytes);
}

}  // namespace

void Buffer::grow(size_t capacity, size_t used) {
  if (capacity >= kSmallestCounted && account().budget() == nullptr) {
    reservation_ = Reservation(Account::current());
  }
  const bool fits = data_ != nullptr && capacity <= block_bytes_ - kSlack;
  const size_t doubled = data_ == nullptr ? 0 : 2 * (block_bytes_ - kSlack);
  const size_t block = fits ? block_bytes_ : block_for(std::max(capacity, doubled));
  // A little more than was asked, so that the budget is seldom consulted, but never its last room.
  const size_t spare = std::min<size_t>(capacity_ / 8, account().room() / 8);
  capacity = std::min(std::max(capacity, capacity_ + spare), block - kSlack);

  const size_t reserved = reservation_.bytes();
  reservation_.resize(capacity);
  try {
    if (!fits) {
      move_to_block(block, used);
    }
  } catch (...) {
    reservation_.resize(reserved);
    throw;
  }
  capacity_ = capacity;
}

void Buffer::expect(size_t capacity, size_t used) {
  if (block_for(capacity) > block_bytes_) {
    move_to_block(block_for(capacity), used);
  }
}

void Buffer::shrink(size_t capacity) {
  capacity_ = std::min(capacity_, capacity);
  reservation_.resize(std::min(reservation_.bytes(), capacity_));
}

void Buffer::move_to_block(size_t bytes, size_t used) {
  BufferPool& pool = BufferPool::instance();
  void* target =
      block_bytes_ < kSmallestPooled ? nullptr : pool.move_to_larger(data_, block_bytes_, bytes);
  if (target == nullptr) {
    // The pages that an earlier user touched are kept as far as the budget could spare them.
    const size_t kept = reservation_.bytes() + (account().room() / 8);
    target = bytes < kSmallestPooled ? std::malloc(bytes) : pool.take(bytes, kept);
    if (target == nullptr) {
      throw std::bad_alloc();
    }
    if (used > 0) {
      std::memcpy(target, data_, used);
    }
    free_block();
  }
  data_ = target;
  block_bytes_ = bytes;
}

void Buffer::free_block() {
  if (block_bytes_ < kSmallestPooled) {
    std::free(data_);
  } else {
    BufferPool::instance().give_back(data_, block_bytes_);
  }
}

}  // namespace tenon
