#include "runtime/exec/cancellation.h"

#include <atomic>
#include <chrono>
#include <future>
#include <utility>
#include <vector>

#include "common/parallel.h"

namespace tenon::runtime {
namespace {

constexpr std::chrono::milliseconds kBetweenChecks{10};

constinit thread_local const std::atomic<bool>* call_is_cancelled = nullptr;

}  // namespace

void check_cancelled(const Options& options) {
  if ((call_is_cancelled != nullptr && call_is_cancelled->load(std::memory_order_relaxed)) ||
      (options.cancelled && options.cancelled())) {
    throw Cancelled{};
  }
}

void run_cancellable_lanes(const Options& options, size_t lanes,
                           const std::function<void(size_t)>& work) {
  std::atomic<bool> cancelled = false;
  std::vector<std::packaged_task<void()>> tasks;
  std::vector<std::future<void>> ends;
  ends.reserve(lanes);
  for (size_t lane = 0; lane < lanes; ++lane) {
    ends.push_back(tasks.emplace_back([&work, lane] { work(lane); }).get_future());
  }
  run_lanes(lanes, [&](size_t lane) {
    if (lane != 0) {
      const auto* outer = std::exchange(call_is_cancelled, &cancelled);
      tasks[lane]();
      call_is_cancelled = outer;
      return;
    }
    tasks[0]();
    try {
      for (std::future<void>& end : ends) {
        while (end.wait_for(kBetweenChecks) != std::future_status::ready) {
          check_cancelled(options);
        }
        end.get();
      }
    } catch (...) {
      cancelled = true;
      throw;
    }
  });
}

}  // namespace tenon::runtime
