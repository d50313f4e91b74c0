#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "common/budget.h"

namespace tenon {

/// How work is shared among threads.
struct Parallelism {
  size_t threads = 1;
  /// See Thresholds::lane_rows.
  size_t lane_rows = 1;

  size_t lanes_for(size_t rows) const {
    return std::clamp<size_t>(rows / lane_rows, 1, std::max<size_t>(threads, 1));
  }
};

/// Runs `work(lane)` for each lane at once, and throws what the first lane to fail threw.
/// No thread outlives the call, so there is no pool that a `fork` could break.
template <typename Work>
void run_lanes(size_t lanes, const Work& work) {
  std::vector<std::exception_ptr> failures(lanes);
  const Account& account = Account::current();
  const auto guarded = [&](size_t lane) {
    const AccountScope scope(account);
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
void share_out(size_t count, Parallelism parallelism, const Work& work) {
  const size_t lanes = parallelism.lanes_for(count);
  run_lanes(lanes, [&](size_t lane) { work(count * lane / lanes, count * (lane + 1) / lanes); });
}

}  // namespace tenon
