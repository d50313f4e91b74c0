#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace tenon::runtime {

/// What `now()` gives, in microseconds from 1970. All stages and threads of a session share it.
class WallClock {
 public:
  /// It stands still until `follow` is called.
  explicit WallClock(int64_t start) : now_(start) {}

  /// From here on it moves with the engine's clock, and is `zero` where that is 0. To be called
  /// before the first event.
  void follow(int64_t zero) { zero_ = zero; }
  std::optional<int64_t> zero() const { return zero_; }

  void set(int64_t engine_clock) {
    if (zero_) {
      now_.store(*zero_ + engine_clock, std::memory_order_relaxed);
    }
  }
  int64_t now() const { return now_.load(std::memory_order_relaxed); }

 private:
  std::atomic<int64_t> now_;
  std::optional<int64_t> zero_;
};

}  // namespace tenon::runtime
