#include "runtime/state_lock.h"

#include <algorithm>
#include <array>
#include <span>

#include <pthread.h>

#include "common/error.h"

namespace tenon::runtime {
namespace {

std::atomic<unsigned> forks_so_far = 0;
[[maybe_unused]] const int kWatchingForks =
    pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });

/// The locks that one thread holds.
struct HeldLocks {
  std::array<const StateLock*, 64> slots{};
  size_t count = 0;

  std::span<const StateLock*> locks() { return {slots.data(), count}; }
  void add(const StateLock* lock) { slots[count++] = lock; }
  void remove(const StateLock* lock) {
    *std::ranges::find(locks(), lock) = slots[count - 1];
    --count;
  }
};

constinit thread_local HeldLocks held;

}  // namespace

StateLock::StateLock() : generation_(forks_so_far.load()) {}

void StateLock::check_after_fork() {
  const unsigned generation = forks_so_far.load(std::memory_order_relaxed);
  if (generation_.load(std::memory_order_relaxed) == generation) [[likely]] {
    return;
  }
  const std::unique_lock turn(turn_, std::try_to_lock);
  const std::unique_lock state(state_, std::try_to_lock);
  if (turn && state) {
    generation_ = generation;
  } else if (generation_ != generation) {
    throw Error(ErrorKind::Usage, "another thread was using this query when the process forked", {},
                "compile the query again in the child");
  }
}

void StateLock::check_not_held() const {
  if (std::ranges::contains(held.locks(), this)) {
    throw Error(ErrorKind::Usage, "a callback of this query cannot call the query", {},
                "call it before or after");
  }
  if (held.count == held.slots.size()) {
    throw Error(ErrorKind::Usage, "the callbacks of too many queries are nested");
  }
}

void StateLock::lock() {
  check_not_held();
  check_after_fork();
  const std::scoped_lock turn(turn_);
  state_.lock();
  held.add(this);
}

void StateLock::unlock() {
  held.remove(this);
  state_.unlock();
}

void StateLock::lock_shared() {
  check_not_held();
  check_after_fork();
  const std::scoped_lock turn(turn_);
  state_.lock_shared();
  held.add(this);
}

void StateLock::unlock_shared() {
  held.remove(this);
  state_.unlock_shared();
}

}  // namespace tenon::runtime
