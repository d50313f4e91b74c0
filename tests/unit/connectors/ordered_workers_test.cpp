#include "connectors/threads/ordered_workers.h"

#include <atomic>
#include <numeric>
#include <stdexcept>

#include <gmock/gmock.h>

namespace tenon::io {
namespace {

TEST(WorkerThreads, SecondPartsRunInOrderWithinTheBytes) {
  std::vector<int> order;
  std::atomic<int> unfinished = 0;
  OrderedWorkers workers(4, 8, {.threshold = 30});
  for (int i = 0; i < 500; ++i) {
    const auto finish = [&, i] {
      order.push_back(i);
      --unfinished;
    };
    workers.submit({.in_parallel = [&] { EXPECT_LE(++unfinished, 3); },
                    .in_order = finish,
                    .bytes = i % 50 == 0 ? 1000U : 10U});
  }
  workers.drain();
  std::vector<int> expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
}

TEST(WorkerThreads, NothingIsWrittenAfterAFailure) {
  int written = 0;
  OrderedWorkers workers(4, 8, {});
  const auto submit_all = [&] {
    for (int i = 0; i < 100; ++i) {
      const auto format = [i] {
        if (i == 20) {
          throw std::runtime_error("failed");
        }
      };
      workers.submit({.in_parallel = format, .in_order = [&] { ++written; }});
    }
    workers.drain();
  };
  EXPECT_THROW(submit_all(), std::runtime_error);
  EXPECT_EQ(written, 20);
}

}  // namespace
}  // namespace tenon::io
