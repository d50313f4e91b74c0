#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "connectors/files/text/feed.h"

namespace tenon::io {

/// A job, and the first run of its records.
struct Done {
  Job job;
  Decoded decoded;
};

Done run_job(Job job, size_t begin = 0);

/// Reads and decodes a feed's history on other threads, a bounded way ahead, and gives the results
/// in order. A failure is thrown in its place in that order.
class ReadAhead {
 public:
  /// How many chunks a source with so many threads may hold.
  static size_t depth_for(size_t threads);

  /// `chunk` is the size of the feed's chunks. Fewer are read ahead if long records pass it.
  ReadAhead(Feed& feed, size_t threads, Portion chunk);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// Nothing at the end of the history.
  std::optional<Done> take();

 private:
  struct Slot {
    bool ready = false;
    size_t bytes = 0;
    std::optional<Done> done;
    std::exception_ptr failure;
  };

  void work();
  void fill_next_slot(std::unique_lock<std::mutex>& lock);
  bool may_read() const;

  Feed& feed_;
  size_t depth_;
  Portion chunk_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Slot> slots_;
  size_t held_bytes_ = 0;
  bool reading_ = false;
  bool exhausted_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace tenon::io
