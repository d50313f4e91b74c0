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

std::atomic<int> reload_descriptor{-1};

void on_reload(int /*signal*/) {
  const int saved = errno;
  eventfd_write(reload_descriptor, 1);
  errno = saved;
}

int new_eventfd() {
  const int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (descriptor < 0) {
    job::throw_io_error("create", "eventfd");
  }
  return descriptor;
}

void catch_signal(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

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
  // A job that has lost a transaction starts again.
  if (wake_descriptor < 0) {
    wake_descriptor = new_eventfd();
  }
  catch_signal(SIGINT, on_stop);
  catch_signal(SIGTERM, on_stop);
  return wake_descriptor;
}

void hold_reload_signal(bool is_held) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(is_held ? SIG_BLOCK : SIG_UNBLOCK, &signals, nullptr);
}

int catch_reload_signal() {
  if (reload_descriptor < 0) {
    reload_descriptor = new_eventfd();
  }
  catch_signal(SIGHUP, on_reload);
  return reload_descriptor;
}

int stop_signal() {
  return received;
}

int stopped_exit_code() {
  return 128 + received;
}

}  // namespace tenon::cli
