#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace tenon {

/// Less work than this is not worth starting a thread.
inline constexpr size_t kRowsForALane = 16384;

inline size_t lanes_for(size_t rows, size_t threads) {
  return std::clamp<size_t>(rows / kRowsForALane, 1, std::max<size_t>(threads, 1));
}

/// Runs `work(lane)` for each lane at once, and throws what the first lane to fail threw.
/// No thread outlives the call, so there is no pool that a `fork` could break.
template <typename Work>
void run_lanes(size_t lanes, const Work& work) {
  std::vector<std::exception_ptr> failures(lanes);
  const auto guarded = [&](size_t lane) {
    try {
      work(lane);
    } catch (...) {
      failures[lane] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(lanes);
    for (size_t lane = 1; lane < lanes; ++lane) {
      try {
        threads.emplace_back(guarded, lane);
      } catch (const std::system_error&) {
        guarded(lane);
      }
    }
    guarded(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
}

/// Runs `work(begin, end)` on even shares of the numbers below `count`.
template <typename Work>
void share_out(size_t count, size_t threads, const Work& work) {
  const size_t lanes = lanes_for(count, threads);
  run_lanes(lanes, [&](size_t lane) { work(count * lane / lanes, count * (lane + 1) / lanes); });
}

}  // namespace tenon
