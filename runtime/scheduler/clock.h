#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>

namespace tenon::runtime {

inline constexpr int64_t kMillisecond = 1000;
inline constexpr int64_t kSecond = 1000 * kMillisecond;

/// Processing time, in microseconds from any start, and the means to let it pass.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual int64_t now() = 0;
  /// Returns when one of `descriptors` is readable or the time is `until`, and perhaps earlier.
  virtual void sleep(std::span<const int> descriptors, std::optional<int64_t> until) = 0;
  /// For one who has heard of an interrupt, and must yet sleep.
  virtual void ignore_interrupt() {}
};

/// Real time, from the moment of construction.
class SystemClock final : public Clock {
 public:
  /// Every sleep also ends when `interrupt` is readable, unless it is -1.
  explicit SystemClock(int interrupt = -1) : interrupt_(interrupt) {}

  int64_t now() override;
  void sleep(std::span<const int> descriptors, std::optional<int64_t> until) override;
  void ignore_interrupt() override { interrupt_ = -1; }

 private:
  int interrupt_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Time that passes only when it is told to. A sleep jumps to its end.
class ScriptedClock final : public Clock {
 public:
  void set(int64_t now) { now_ = now; }

  int64_t now() override { return now_; }
  void sleep(std::span<const int> /*descriptors*/, std::optional<int64_t> until) override {
    now_ = until.value_or(now_);
  }

 private:
  int64_t now_ = 0;
};

}  // namespace tenon::runtime
