#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace tenon {

/// The times of a file move in steps: with the kernel's tick, or on some filesystems by one or two
/// seconds. So a write that soon follows another may leave them as they are.
inline constexpr std::chrono::milliseconds kFineFileStep{25};
inline constexpr std::chrono::milliseconds kCoarseFileStep{2025};

/// How long it is until any write will show in the times of a file that last changed at `touched`,
/// in nanoseconds since 1970. For a time in the future it is more than the step.
inline std::chrono::nanoseconds time_to_settle(int64_t touched) {
  const bool is_coarse = touched % std::nano::den == 0;
  const auto age =
      std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(touched);
  return std::max<std::chrono::nanoseconds>((is_coarse ? kCoarseFileStep : kFineFileStep) - age,
                                            {});
}

}  // namespace tenon
