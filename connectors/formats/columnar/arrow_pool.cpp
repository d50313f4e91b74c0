#include "connectors/formats/columnar/arrow_pool.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "common/buffer_pool.h"
#include "common/error.h"
#include "connectors/formats/columnar/libarrow.h"

namespace tenon::io {
namespace {

/// malloc reuses large aligned blocks so poorly that a long scan would hold dozens of them.
bool is_pooled(int64_t size) {
  return std::cmp_greater_equal(size, 2 * BufferPool::kHugePage);
}

size_t pooled_size(int64_t size) {
  return std::bit_ceil(static_cast<size_t>(size));
}

arrow::Status take_block(int64_t size, int64_t alignment, uint8_t** block) try {
  if (!is_pooled(size)) {
    return arrow_memory()->Allocate(size, alignment, block);
  }
  *block = static_cast<uint8_t*>(BufferPool::instance().take(pooled_size(size), size));
  return arrow::Status::OK();
} catch (const std::bad_alloc&) {
  return arrow::Status::OutOfMemory("no room for ", size, " bytes");
}

void free_block(uint8_t* block, int64_t size, int64_t alignment) {
  if (is_pooled(size)) {
    BufferPool::instance().give_back(block, pooled_size(size));
  } else {
    arrow_memory()->Free(block, size, alignment);
  }
}

arrow::Status resize_block(int64_t old_size, int64_t new_size, int64_t alignment, uint8_t** block) {
  if (!is_pooled(old_size) && !is_pooled(new_size)) {
    return arrow_memory()->Reallocate(old_size, new_size, alignment, block);
  }
  if (is_pooled(old_size) != is_pooled(new_size) ||
      pooled_size(old_size) != pooled_size(new_size)) {
    uint8_t* moved = nullptr;
    ARROW_RETURN_NOT_OK(take_block(new_size, alignment, &moved));
    std::memcpy(moved, *block, std::min(old_size, new_size));
    free_block(std::exchange(*block, moved), old_size, alignment);
  }
  return arrow::Status::OK();
}

}  // namespace

void ArrowPool::count_in(Account account) {
  const std::scoped_lock lock(mutex_);
  reservation_ = Reservation(std::move(account), bytes_allocated());
}

void ArrowPool::set_ceiling(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  ceiling_ = bytes;
}

arrow::Status ArrowPool::Allocate(int64_t size, int64_t alignment, uint8_t** out) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(reserve(size));
  arrow::Status status = take_block(size, alignment, out);
  if (status.ok()) {
    statistics_.DidAllocateBytes(size);
    if (blocks_++ == 0) {
      self_ = shared_from_this();
    }
  }
  release_unused();
  return status;
}

arrow::Status ArrowPool::Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                                    uint8_t** block) {
  const std::scoped_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(reserve(new_size - old_size));
  arrow::Status status = resize_block(old_size, new_size, alignment, block);
  if (status.ok()) {
    statistics_.DidReallocateBytes(old_size, new_size);
  }
  release_unused();
  return status;
}

void ArrowPool::Free(uint8_t* block, int64_t size, int64_t alignment) {
  free_block(block, size, alignment);
  // It outlives the lock, since it may be the last owner of the mutex.
  std::shared_ptr<ArrowPool> self;
  const std::scoped_lock lock(mutex_);
  statistics_.DidFreeBytes(size);
  release_unused();
  if (--blocks_ == 0) {
    self.swap(self_);
  }
}

arrow::Status ArrowPool::reserve(int64_t bytes) {
  if (bytes <= 0) {
    return arrow::Status::OK();
  }
  const arrow::Status status = failure_.keep_from([&] {
    if (bytes > ceiling_ - bytes_allocated()) {
      throw Error(ErrorKind::Limit, "a batch of it is too large to hold");
    }
    reservation_.resize(bytes_allocated() + bytes);
  });
  return on_refusal_ == OnRefusal::Fail ? status : arrow::Status::OK();
}

void ArrowPool::release_unused() {
  reservation_.resize(std::min<size_t>(reservation_.bytes(), bytes_allocated()));
}

}  // namespace tenon::io
