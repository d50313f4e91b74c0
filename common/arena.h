#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>
#include <vector>

#include "common/buffer.h"

namespace tenon {

/// Memory for strings that die together. Nothing moves until `clear`.
class Arena {
 public:
  /// Without an account its large blocks use the thread's current one.
  Arena() = default;
  explicit Arena(Account account) : account_(std::move(account)) {}

  char* allocate(size_t size) {
    if (blocks_.empty() || used_ + size > blocks_.back().capacity()) {
      const size_t block = std::clamp(held_, kFirstBlock, kLargestBlock) - Buffer::kSlack;
      held_ += blocks_.emplace_back(account_, std::max(size, block)).capacity();
      used_before_ += std::exchange(used_, 0);
    }
    return blocks_.back().data() + std::exchange(used_, used_ + size);
  }

  std::string_view copy(std::string_view bytes) {
    char* target = allocate(bytes.size());
    std::copy(bytes.begin(), bytes.end(), target);
    return {target, bytes.size()};
  }

  /// Forgets every string, and keeps one block for the next.
  void clear() {
    if (blocks_.size() > 1) {
      blocks_.erase(blocks_.begin(), blocks_.end() - 1);
      held_ = blocks_.back().capacity();
    }
    used_ = used_before_ = 0;
  }

  size_t bytes_used() const { return used_before_ + used_; }
  size_t bytes_held() const { return held_; }

 private:
  static constexpr size_t kFirstBlock = 4096;
  static constexpr size_t kLargestBlock = size_t{2} << 20;

  Account account_;
  std::vector<Buffer> blocks_;
  /// Of the last block, and of the others.
  size_t used_ = 0;
  size_t used_before_ = 0;
  size_t held_ = 0;
};

}  // namespace tenon
