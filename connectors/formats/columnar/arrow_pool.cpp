#include "connectors/formats/columnar/arrow_pool.h"

#include <algorithm>
#include <utility>

#include "common/error.h"
#include "connectors/formats/columnar/libarrow.h"

namespace tenon::io {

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
  arrow::Status status = arrow_memory()->Allocate(size, alignment, out);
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
  arrow::Status status = arrow_memory()->Reallocate(old_size, new_size, alignment, block);
  if (status.ok()) {
    statistics_.DidReallocateBytes(old_size, new_size);
  }
  release_unused();
  return status;
}

void ArrowPool::Free(uint8_t* block, int64_t size, int64_t alignment) {
  arrow_memory()->Free(block, size, alignment);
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
