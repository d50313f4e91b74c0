#pragma once

#include <chrono>
#include <cstdint>

namespace tenon::runtime {

/// Adds its lifetime to `nanos`, if it is on.
class Stopwatch {
 public:
  Stopwatch(bool on, uint64_t& nanos)
      : nanos_(on ? &nanos : nullptr), start_(on ? Clock::now() : Clock::time_point()) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    if (nanos_ != nullptr) {
      *nanos_ += std::chrono::nanoseconds(Clock::now() - start_).count();
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  uint64_t* nanos_;
  Clock::time_point start_;
};

}  // namespace tenon::runtime
