#include "tools/cli/signals.h"

#include <atomic>
#include <cerrno>
#include <csignal>

#include <sys/eventfd.h>

#include "job/files/files.h"

namespace tenon::cli {
namespace {

std::atomic<int> received{0};
std::atomic<int> wake_descriptor{-1};

void on_stop(int signal) {
  const int saved = errno;
  if (received.exchange(signal) != 0) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  eventfd_write(wake_descriptor, 1);
  errno = saved;
}

}  // namespace

void ignore_write_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

int catch_stop_signals() {
  wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake_descriptor < 0) {
    job::throw_io_error("create", "eventfd");
  }
  struct sigaction action{};
  action.sa_handler = on_stop;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  return wake_descriptor;
}

int stop_signal() {
  return received;
}

int stopped_exit_code() {
  return 128 + received;
}

}  // namespace tenon::cli
