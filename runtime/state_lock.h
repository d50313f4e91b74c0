#pragma once

#include <atomic>
#include <mutex>
#include <shared_mutex>

namespace tenon::runtime {

/// A lock for many readers or one writer, in which readers cannot starve a writer.
///
/// A child of `fork` lacks the threads that held it, so there it throws rather than wait for ever.
/// So it does for a thread that holds it already, as when a host's callback calls the query.
class StateLock {
 public:
  StateLock();

  void lock();
  void unlock();
  void lock_shared();
  void unlock_shared();

 private:
  void check_after_fork();
  void check_not_held() const;

  /// A writer holds it while it waits, which keeps new readers out.
  std::mutex turn_;
  std::shared_mutex state_;
  /// How many forks lie behind the last process in which the lock was known to be usable.
  std::atomic<unsigned> generation_;
};

}  // namespace tenon::runtime
