#include "common/buffer_pool.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <new>
#include <utility>

#include <pthread.h>
#include <sys/mman.h>

#include "common/machine.h"

namespace tenon {
namespace {

constexpr size_t kHugePage = BufferPool::kHugePage;
/// A free block of this size or more is the kernel's to take back if memory runs short.
constexpr size_t kSmallestLent = 16 * kHugePage;
constexpr size_t kSmallestMoved = 8 * kHugePage;

size_t default_pool_limit() {
  return std::min<uint64_t>(usable_memory() / 8, uint64_t{4} << 30);
}

/// Maps `size` bytes at a multiple of the huge page size.
char* map_aligned(size_t size) {
  void* mapped =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw std::bad_alloc();
  }
  const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  char* aligned = static_cast<char*>(mapped) + lead;
  if (lead > 0) {
    munmap(mapped, lead);
  }
  munmap(aligned + size, kHugePage - lead);
  madvise(aligned, size, MADV_HUGEPAGE);
  return aligned;
}

}  // namespace

BufferPool& BufferPool::instance() {
  // Never destroyed: a host may release results while the process exits.
  static auto* const pool = new BufferPool;
  return *pool;
}

BufferPool::BufferPool() : limit_(default_pool_limit()) {
  // A child of fork must not inherit the lock from a thread that it does not have.
  const auto unlock = [] { instance().mutex_.unlock(); };
  pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
}

void* BufferPool::take(size_t size, size_t kept) {
  const std::scoped_lock lock(mutex_);
  if (list_of(size) != nullptr) {
    auto* const block = static_cast<char*>(pop(size));
    if (const size_t pages = ((kept / kHugePage) + 1) * kHugePage; pages < size) {
      madvise(block + pages, size - pages, MADV_DONTNEED);
    }
    return block;
  }
  char* block = map_aligned(std::max(size, kHugePage));
  for (size_t offset = size; offset < kHugePage; offset += size) {
    push(block + offset, size);
  }
  return block;
}

void BufferPool::give_back(void* block, size_t size) {
  if (size >= kSmallestLent) {
    // The first page holds the link.
    madvise(static_cast<char*>(block) + kHugePage, size - kHugePage, MADV_FREE);
  }
  const std::scoped_lock lock(mutex_);
  push(block, size);
  trim(limit_);
}

void* BufferPool::move_to_larger(void* block, size_t size, size_t larger) {
  if (const std::scoped_lock lock(mutex_); size < kSmallestMoved || list_of(larger) != nullptr) {
    return nullptr;
  }
  char* target = map_aligned(larger);
  if (mremap(block, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, target) == MAP_FAILED) {
    munmap(target, larger);
    return nullptr;
  }
  return target;
}

void*& BufferPool::list_of(size_t size) {
  return lists_[std::countr_zero(size)];
}

void BufferPool::push(void* block, size_t size) {
  *static_cast<void**>(block) = std::exchange(list_of(size), block);
  free_bytes_ += size;
}

void* BufferPool::pop(size_t size) {
  free_bytes_ -= size;
  return std::exchange(list_of(size), *static_cast<void**>(list_of(size)));
}

/// Frees the largest blocks first: they are the least likely to be asked for again.
void BufferPool::trim(size_t limit) {
  for (size_t size = size_t{1} << 62; free_bytes_ > limit; size /= 2) {
    while (free_bytes_ > limit && list_of(size) != nullptr) {
      munmap(pop(size), size);
    }
  }
}

}  // namespace tenon
