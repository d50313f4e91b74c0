#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "connectors/portion.h"

namespace tenon::io {

/// Runs jobs of two parts on threads of its own: first parts at the same time, second parts one at
/// a time and in the order of submission. Both parts of a job run on one thread. After a failure no
/// later job's second part runs, and every call throws what was thrown.
class OrderedWorkers {
 public:
  struct Job {
    /// May be empty.
    std::move_only_function<void()> in_parallel;
    std::move_only_function<void()> in_order;
    /// About what it holds until it is done.
    size_t bytes = 0;
  };

  /// With no workers, `submit` runs the job itself. `backlog` jobs may wait for a worker.
  /// Unfinished jobs hold at most the `portion`, unless there is only one, and they allocate in its
  /// account.
  OrderedWorkers(size_t workers, size_t backlog, Portion portion);
  /// Drops the jobs that have not begun.
  ~OrderedWorkers();

  /// Waits while the backlog is full.
  void submit(Job job);
  /// Waits for every job.
  void drain();

 private:
  bool has_room_for(const Job& job) const;
  void work();
  void rethrow_failure() const;

  size_t backlog_;
  Portion portion_;
  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable has_room_;
  std::condition_variable job_finished_;
  std::deque<Job> queue_;
  size_t held_bytes_ = 0;
  uint64_t begun_ = 0;
  uint64_t finished_ = 0;
  bool is_stopping_ = false;
  std::exception_ptr failure_;
  /// Started as they are needed, so that a small output costs few.
  std::vector<std::jthread> threads_;
  size_t most_threads_;
};

}  // namespace tenon::io
