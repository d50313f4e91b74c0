#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace tenon::job {

/// A histogram of the seconds that rows have taken.
struct Latencies {
  static constexpr std::array kBounds = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005,
                                         0.01,   0.025,   0.05,   0.1,   0.25,   0.5,
                                         1.0,    2.5,     5.0,    10.0,  30.0,   60.0};

  /// For each bound, the rows that took no longer.
  std::array<uint64_t, kBounds.size()> within{};
  uint64_t rows = 0;
  double sum = 0;
  double longest = 0;

  void add(double seconds, uint64_t count) {
    for (size_t bound = 0; bound < kBounds.size(); ++bound) {
      within[bound] += seconds <= kBounds[bound] ? count : 0;
    }
    rows += count;
    sum += seconds * static_cast<double>(count);
    longest = std::max(longest, seconds);
  }

  /// A time that this share of the rows did not pass.
  std::optional<double> bound_of(double share) const {
    for (size_t bound = 0; rows > 0 && bound < kBounds.size(); ++bound) {
      if (static_cast<double>(within[bound]) >= share * static_cast<double>(rows)) {
        return std::min(kBounds[bound], longest);
      }
    }
    return rows > 0 ? std::optional(longest) : std::nullopt;
  }
};

}  // namespace tenon::job
