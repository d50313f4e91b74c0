#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <arrow/buffer.h>

#include "common/budget.h"

namespace tenon::io {

/// Holds on disk a buffer that libarrow wants whole, and that the budget has no room for: one of
/// Arrow's record batches may be as large as its file. It maps a copy, since the input may shrink.
class Spill {
 public:
  /// Gives the next bytes, and none at their end.
  using Read = std::function<size_t(char* out, size_t room)>;

  /// `name` is that of the input.
  explicit Spill(std::string name) : name_(std::move(name)) {}

  /// Until then there is room for anything.
  void count_in(Account account) { account_ = std::move(account); }
  bool is_needed_for(uint64_t bytes) const;

  std::shared_ptr<arrow::Buffer> hold(const Read& read);
  /// The size of all that it has held.
  int64_t total_bytes() const { return total_bytes_; }
  /// Gives back the pages of the last buffer. One that is used again is read from the disk.
  void evict() const;

 private:
  std::string name_;
  Account account_;
  int64_t total_bytes_ = 0;
  std::weak_ptr<arrow::Buffer> last_;
};

}  // namespace tenon::io
