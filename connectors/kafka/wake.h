#pragma once

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

namespace tenon::io::kafka {

/// Wakes a source when librdkafka has something for it, and twice a second for what is due by the
/// clock.
class Wake {
 public:
  Wake() {
    constexpr timespec kGap{.tv_nsec = 500'000'000};
    constexpr itimerspec kBeat{.it_interval = kGap, .it_value = kGap};
    timerfd_settime(timer_, 0, &kBeat, nullptr);
    for (const int descriptor : {bell_, timer_}) {
      epoll_event readable{.events = EPOLLIN};
      epoll_ctl(either_, EPOLL_CTL_ADD, descriptor, &readable);
    }
  }
  Wake(const Wake&) = delete;
  Wake& operator=(const Wake&) = delete;

  ~Wake() {
    for (const int descriptor : {either_, bell_, timer_}) {
      close(descriptor);
    }
  }

  /// For `wake_on_events`.
  int bell() const { return bell_; }
  /// Readable until it is cleared.
  int descriptor() const { return either_; }

  void clear() const {
    eventfd_t ignored = 0;
    eventfd_read(bell_, &ignored);
    eventfd_read(timer_, &ignored);
  }

  void wait(int milliseconds) const {
    pollfd wanted{.fd = either_, .events = POLLIN};
    poll(&wanted, 1, milliseconds);
  }

 private:
  int bell_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  int timer_ = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  int either_ = epoll_create1(EPOLL_CLOEXEC);
};

}  // namespace tenon::io::kafka
