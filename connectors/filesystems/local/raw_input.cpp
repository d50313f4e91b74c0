#include "connectors/filesystems/local/raw_input.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/error.h"

namespace tenon::io {
namespace {

constexpr size_t kFingerprintedBytes = size_t{64} << 10;
constexpr size_t kSpoolBlock = size_t{1} << 20;

std::string last_failure() {
  return std::generic_category().message(errno);
}

}  // namespace

Signal::Signal() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) {
    throw Error(ErrorKind::Io, "cannot make an event descriptor: " + last_failure());
  }
}

Signal::~Signal() {
  close(descriptor_);
}

void Signal::raise() const {
  eventfd_write(descriptor_, 1);
}

void Signal::clear() const {
  eventfd_t count = 0;
  eventfd_read(descriptor_, &count);
}

RawInput::RawInput(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) {
    fail("open");
  }
  struct stat status{};
  is_seekable_ = fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
  size_ = status.st_size;
}

RawInput::~RawInput() {
  close(descriptor_);
}

int RawInput::duplicate() const {
  const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) {
    fail("open");
  }
  lseek(copy, 0, SEEK_SET);
  return copy;
}

std::string RawInput::peek(size_t count) {
  if (is_seekable_) {
    return read_at(0, count);
  }
  std::string bytes(count, '\0');
  bytes.resize(read(bytes.data(), count));
  peeked_.insert(0, bytes);
  return bytes;
}

size_t RawInput::read(char* out, size_t count) {
  const size_t held = peeked_.copy(out, count);
  peeked_.erase(0, held);
  return held + read_pipe(out + held, count - held);
}

size_t RawInput::read_pipe(char* out, size_t count) {
  size_t done = 0;
  while (done < count) {
    if (!can_read_at_once_) {
      wait_for_bytes();
    }
    const ssize_t got = ::read(descriptor_, out + done, count - done);
    if (got == 0) {
      break;
    }
    if (got < 0 && errno != EINTR && errno != EAGAIN) {
      fail("read");
    }
    done += std::max<ssize_t>(got, 0);
    // `poll` never reports the end of a FIFO whose writer left before it was opened here.
    can_read_at_once_ = got > 0 && (fcntl(descriptor_, F_GETFL) & O_NONBLOCK) != 0;
  }
  return done;
}

void RawInput::wait_for_bytes() const {
  std::array<pollfd, 2> waits = {{{descriptor_, POLLIN}, {interrupted_.descriptor(), POLLIN}}};
  while (poll(waits.data(), waits.size(), -1) < 0) {
    if (errno != EINTR) {
      fail("read");
    }
  }
  if (waits[1].revents != 0) {
    throw Error(ErrorKind::Io, fmt::format("reading {} was interrupted", name_));
  }
}

void RawInput::spool() {
  if (is_seekable_) {
    return;
  }
  const char* directory = std::getenv("TMPDIR");
  std::string name = fmt::format("{}/tenon-XXXXXX", directory != nullptr ? directory : "/tmp");
  const std::unique_ptr<FILE, int (*)(FILE*)> copy(fdopen(mkstemp(name.data()), "w"), fclose);
  if (!copy) {
    fail("make a temporary copy of");
  }
  unlink(name.c_str());
  std::vector<char> block(kSpoolBlock);
  size_ = 0;
  while (const size_t count = read(block.data(), block.size())) {
    if (fwrite(block.data(), 1, count, copy.get()) != count) {
      fail("make a temporary copy of");
    }
    size_ += count;
  }
  if (fflush(copy.get()) != 0 || dup3(fileno(copy.get()), descriptor_, O_CLOEXEC) < 0) {
    fail("make a temporary copy of");
  }
  is_seekable_ = true;
}

uint64_t RawInput::fingerprint() const {
  const std::string ends =
      read_at(0, kFingerprintedBytes) +
      read_at(size_ - std::min<uint64_t>(size_, kFingerprintedBytes), kFingerprintedBytes);
  return XXH64(ends.data(), ends.size(), size_);
}

std::string RawInput::read_at(uint64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  const ssize_t got = pread(descriptor_, bytes.data(), count, static_cast<off_t>(offset));
  if (got < 0) {
    fail("read");
  }
  bytes.resize(got);
  return bytes;
}

void RawInput::fail(std::string_view action) const {
  throw Error(ErrorKind::Io, fmt::format("cannot {} {}: {}", action, name_, last_failure()));
}

bool is_pipe(const std::string& path) {
  struct stat status{};
  return path == "-" ||
         (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

}  // namespace tenon::io
