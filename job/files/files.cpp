#include "job/files/files.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"

namespace tenon::job {
namespace {

/// Whether a failed read should be made again. An inherited descriptor may be non-blocking.
bool may_retry(int descriptor) {
  if (errno == EAGAIN) {
    pollfd watched{.fd = descriptor, .events = POLLIN};
    ::poll(&watched, 1, -1);
    return true;
  }
  return errno == EINTR;
}

/// Whether the path is one like /dev/stderr, which belongs to someone else even if it leads to a
/// regular file.
bool names_a_descriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

}  // namespace

void throw_io_error(std::string_view action, std::string_view path) {
  const char* reason = std::strerror(errno);
  throw Error(ErrorKind::Io, fmt::format("cannot {} '{}': {}", action, path, reason));
}

File::File(std::string path, int flags, unsigned mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) {
    throw_io_error((flags & O_CREAT) != 0 ? "write" : "open", path_);
  }
}

File::File(int descriptor, std::string name) : path_(std::move(name)), descriptor_(descriptor) {}

File File::for_reading(const std::string& path) {
  if (path == "-") {
    return {::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input"};
  }
  return {path, O_RDONLY};
}

File File::for_appending(const std::string& path, io::Patience& patience) {
  const int descriptor = patience.open(path, O_WRONLY | O_CREAT | O_APPEND);
  if (descriptor < 0) {
    throw_io_error("write", path);
  }
  return {descriptor, path};
}

File::~File() {
  ::close(descriptor_);
}

size_t File::read_some(std::span<char> buffer) {
  while (true) {
    const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) {
      return count;
    }
    if (!may_retry(descriptor_)) {
      throw_io_error("read", path_);
    }
  }
}

size_t File::read(std::span<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const size_t count = read_some(buffer.subspan(filled));
    if (count == 0) {
      break;
    }
    filled += count;
  }
  return filled;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      throw_io_error("write", path_);
    }
  }
}

void File::seek(uint64_t offset) {
  if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) {
    throw_io_error("seek in", path_);
  }
}

void File::sync() {
  // EINVAL: the file is of a kind that has nothing to sync.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) {
    throw_io_error("write", path_);
  }
}

void sync_folder_of(const std::string& path) {
  File(std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

bool is_special_file(const std::string& path) {
  struct stat status{};
  return names_a_descriptor(path) ||
         (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

void replace_file(const std::string& path, std::string_view contents, io::Patience& patience) {
  if (is_special_file(path)) {
    const File file = File::for_appending(path, patience);
    io::Outlet outlet(file.descriptor(), path, patience);
    if (!outlet.write(contents)) {
      throw_io_error("write", path);
    }
    return;
  }
  // A symbolic link stays, and its target is replaced.
  std::error_code unresolved;
  const std::filesystem::path resolved = std::filesystem::canonical(path, unresolved);
  const std::string target = unresolved ? path : resolved.string();
  const std::string temporary = fmt::format("{}.{}.tmp", target, ::getpid());
  try {
    File(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW).write(contents);
    if (::rename(temporary.c_str(), target.c_str()) != 0) {
      throw_io_error("replace", path);
    }
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

}  // namespace tenon::job
