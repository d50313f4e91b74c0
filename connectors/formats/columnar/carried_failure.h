#pragma once

#include <exception>
#include <mutex>
#include <utility>

#include <arrow/status.h>

namespace tenon::io {

/// Carries an exception of tenon's round libarrow, which must not see one: it may call back on
/// threads of its own, and it would keep only the words.
class CarriedFailure {
 public:
  /// Runs `action` for libarrow, and keeps what it throws.
  template <typename Action>
  arrow::Status keep_from(Action action) {
    try {
      action();
      return arrow::Status::OK();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = failure_ ? failure_ : std::current_exception();
      return arrow::Status::IOError("a callback failed");
    }
  }

  /// Runs `action`, which calls libarrow. What was kept meanwhile is thrown, whatever its outcome.
  template <typename Action>
  void rethrow_after(Action action) {
    try {
      action();
    } catch (...) {
      rethrow();
      throw;
    }
    rethrow();
  }

 private:
  void rethrow() {
    const std::scoped_lock lock(mutex_);
    if (failure_) {
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace tenon::io
