#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>

namespace tenon {

/// Blocks on huge pages, whose sizes are powers of two. The process keeps some free ones, because
/// first touching fresh pages costs more than a probe does. Any thread may use it.
class BufferPool {
 public:
  static constexpr size_t kHugePage = size_t{2} << 20;

  static BufferPool& instance();

  /// Of a block that was used before, the pages past `kept` go back to the system.
  void* take(size_t size, size_t kept);
  void give_back(void* block, size_t size);
  /// Moves a block's pages to the start of a larger one, so that a large table never exists twice.
  /// Gives null if a copy is better, or must do.
  void* move_to_larger(void* block, size_t size, size_t larger);

  /// Frees idle blocks, for a query that has only this much room left.
  void keep_at_most(size_t bytes) {
    if (free_bytes_.load(std::memory_order_relaxed) > bytes) {
      const std::scoped_lock lock(mutex_);
      trim(bytes);
    }
  }

 private:
  BufferPool();

  void*& list_of(size_t size);
  void push(void* block, size_t size);
  void* pop(size_t size);
  void trim(size_t limit);

  std::mutex mutex_;
  /// One list for each size. A free block holds the link to the next.
  std::array<void*, 65> lists_{};
  std::atomic<size_t> free_bytes_ = 0;
  size_t limit_;
};

}  // namespace tenon
