#include "connectors/filesystems/local/local_file.h"

#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

int64_t nanoseconds_of(const statx_timestamp& time) {
  constexpr uint64_t kBillion = 1'000'000'000;
  return static_cast<int64_t>((static_cast<uint64_t>(time.tv_sec) * kBillion) + time.tv_nsec);
}

std::optional<FileStatus> status_at(int descriptor, const char* path, int flags) {
  struct statx info{};
  if (statx(descriptor, path, flags, STATX_BASIC_STATS | STATX_BTIME, &info) != 0) {
    return std::nullopt;
  }
  const uint64_t made = (info.stx_mask & STATX_BTIME) != 0 ? nanoseconds_of(info.stx_btime) : 0;
  return FileStatus{
      .identity = {(uint64_t{info.stx_dev_major} << 32) | info.stx_dev_minor, info.stx_ino, made},
      .size = info.stx_size,
      .modified = nanoseconds_of(info.stx_mtime),
      .touched = nanoseconds_of(info.stx_ctime),
      .regular = S_ISREG(info.stx_mode),
      .directory = S_ISDIR(info.stx_mode),
      .deleted = info.stx_nlink == 0};
}

}  // namespace

void throw_system_error(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(ErrorKind::Io, fmt::format("cannot {} {}: {}", action, printable(path), reason));
}

std::optional<FileStatus> local_status(const std::string& path) {
  return status_at(AT_FDCWD, path.c_str(), 0);
}

/// A lease for reading is refused while there is a writer.
bool is_open_for_writing(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  // A writer that comes during the lease raises a signal, and SIGIO would end the process.
  const bool is_refused = descriptor >= 0 && ::fcntl(descriptor, F_SETSIG, SIGURG) == 0 &&
                          ::fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
  if (descriptor >= 0) {
    ::close(descriptor);
  }
  return is_refused;
}

LocalFile::LocalFile(int descriptor, const std::string& name) : descriptor_(descriptor) {
  if (descriptor_ < 0) {
    throw_system_error("open", name);
  }
  name_ = name;
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_SEQUENTIAL);
}

LocalFile::~LocalFile() {
  close(descriptor_);
}

FileStatus LocalFile::status() const {
  const std::optional<FileStatus> status = status_at(descriptor_, "", AT_EMPTY_PATH);
  if (!status) {
    throw_system_error("read", name_);
  }
  return *status;
}

size_t LocalFile::read_at(uint64_t offset, char* out, size_t room) const {
  while (true) {
    const ssize_t count = pread(descriptor_, out, room, static_cast<off_t>(offset));
    if (count >= 0) {
      return count;
    }
    if (errno != EINTR) {
      throw_system_error("read", name_);
    }
  }
}

}  // namespace tenon::io
