#include "connectors/filesystems/local/local_file.h"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

FileStatus status_from(const struct stat& info) {
  return {.identity = {info.st_dev, info.st_ino},
          .size = static_cast<uint64_t>(info.st_size),
          .regular = S_ISREG(info.st_mode),
          .directory = S_ISDIR(info.st_mode),
          .deleted = info.st_nlink == 0};
}

}  // namespace

void throw_system_error(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(ErrorKind::Io, fmt::format("cannot {} {}: {}", action, printable(path), reason));
}

std::optional<FileStatus> local_status(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) {
    return std::nullopt;
  }
  return status_from(info);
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
  struct stat info{};
  if (fstat(descriptor_, &info) != 0) {
    throw_system_error("read", name_);
  }
  return status_from(info);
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
