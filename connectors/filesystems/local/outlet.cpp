#include "connectors/filesystems/local/outlet.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tenon::io {
namespace {

/// How often a wait asks whether to stop.
constexpr std::chrono::milliseconds kLookInterval{20};

/// Of a pipe. It has room only once a whole page is read, but this shows every byte.
int unread_bytes(int descriptor) {
  int count = 0;
  ioctl(descriptor, FIONREAD, &count);
  return count;
}

bool writes_wait_for_a_reader(int descriptor) {
  struct stat status{};
  const int flags = fcntl(descriptor, F_GETFL);
  if (fstat(descriptor, &status) != 0 || (flags & O_NONBLOCK) != 0 ||
      (flags & O_ACCMODE) == O_RDONLY) {
    return false;
  }
  return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(descriptor) == 1;
}

/// The same pipe or terminal with flags of its own. -1 for a socket, for another user's pipe, and
/// for the master of a terminal, where opening makes a new terminal.
int reopen_without_blocking(int descriptor) {
  unsigned terminal_number = 0;
  if (ioctl(descriptor, TIOCGPTN, &terminal_number) == 0) {
    return -1;
  }
  return open(fmt::format("/proc/self/fd/{}", descriptor).c_str(),
              O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

}  // namespace

void Patience::await_room(int descriptor, const std::string& name) {
  pollfd watched{.fd = descriptor, .events = POLLOUT};
  Time deadline = Time::max();
  int unread = 0;
  while (poll(&watched, 1, kLookInterval.count()) <= 0) {
    if (const int left = unread_bytes(descriptor); std::exchange(unread, left) != left) {
      deadline = Time::max();
    }
    check(deadline, name);
  }
}

int Patience::open(const std::string& path, int flags) {
  std::error_code missing;
  const bool is_fifo = std::filesystem::is_fifo(path, missing);
  flags |= O_CLOEXEC | O_NOCTTY | (is_fifo ? O_NONBLOCK : 0);
  Time deadline = Time::max();
  while (true) {
    const int descriptor = ::open(path.c_str(), flags, kNewFileMode);
    if (descriptor >= 0 || !is_fifo || errno != ENXIO) {
      return descriptor;
    }
    check(deadline, path);
    std::this_thread::sleep_for(kLookInterval);
  }
}

void Patience::check(Time& deadline, const std::string& name) {
  if (!wants_stop_()) {
    return;
  }
  const Time now = std::chrono::steady_clock::now();
  deadline = std::min<Time>(deadline, now + kGrace);
  has_run_out_ |= now >= deadline;
  if (has_run_out_) {
    throw OutputStalled{name};
  }
}

Outlet::Outlet(int descriptor, std::string name, Patience& patience)
    : descriptor_(descriptor), name_(std::move(name)), patience_(patience) {
  if (writes_wait_for_a_reader(descriptor)) {
    const int own = reopen_without_blocking(descriptor);
    owns_descriptor_ = own >= 0;
    may_block_ = own < 0;
    descriptor_ = owns_descriptor_ ? own : descriptor;
  }
}

Outlet::~Outlet() {
  if (owns_descriptor_) {
    close(descriptor_);
  }
}

bool Outlet::write(std::string_view bytes) {
  if (is_stalled_) {
    throw OutputStalled{name_};
  }
  bool is_full = false;
  while (!bytes.empty()) {
    if (is_full || may_block_) {
      is_stalled_ = true;
      patience_.await_room(descriptor_, name_);
      is_stalled_ = false;
    }
    const std::string_view piece = may_block_ ? bytes.substr(0, PIPE_BUF) : bytes;
    const ssize_t written = ::write(descriptor_, piece.data(), piece.size());
    if (written < 0 && errno != EAGAIN && errno != EINTR) {
      return false;
    }
    is_full = std::cmp_less(written, piece.size());
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

}  // namespace tenon::io
