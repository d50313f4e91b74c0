#include "connectors/filesystems/file_stream.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

constexpr size_t kRecentBytes = 1024;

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

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) {
    return std::nullopt;
  }
  return status_from(info);
}

std::vector<std::string> expand_glob(const std::string& pattern) {
  if (status_of(pattern)) {
    return {pattern};
  }
  std::vector<std::string> paths;
  glob_t found{};
  if (glob(pattern.c_str(), GLOB_NOSORT | GLOB_BRACE, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  std::erase_if(paths, [](const std::string& path) {
    const auto status = status_of(path);
    return !status || !status->regular;
  });
  std::ranges::sort(paths);
  return paths;
}

FileStream::FileStream(std::string path, uint64_t limit, bool grows)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)),
      limit_(limit),
      grows_(grows) {
  if (descriptor_ < 0) {
    throw_system_error("open", path_);
  }
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_SEQUENTIAL);
}

FileStream::~FileStream() {
  close(descriptor_);
}

Got FileStream::read(char* out, size_t room) {
  if (truncated_) {
    return {};
  }
  const size_t count = read_at(offset_, out, std::min<uint64_t>(room, limit_ - offset_));
  if (grows_) {
    // Checked after the read, so that a truncation between the two cannot pass unseen.
    truncated_ = bytes_before(offset_) != recent_;
    if (truncated_) {
      return {};
    }
    recent_.append(out + count - std::min(count, kRecentBytes), out + count);
    recent_.erase(0, recent_.size() - std::min(recent_.size(), kRecentBytes));
  } else if (count == 0 && limit_ != kNoLimit && offset_ < limit_) {
    throw Error(ErrorKind::Io,
                fmt::format("{} became shorter while it was being read", printable(path_)));
  }
  offset_ += count;
  return {.bytes = count, .ended = count == 0 && !grows_};
}

bool FileStream::skip(uint64_t count) {
  if (count > std::min(limit_, std::max(offset_, status().size)) - offset_) {
    return false;
  }
  offset_ += count;
  recent_ = bytes_before(offset_);
  return true;
}

FileStatus FileStream::status() const {
  struct stat info{};
  if (fstat(descriptor_, &info) != 0) {
    throw_system_error("read", path_);
  }
  return status_from(info);
}

size_t FileStream::read_at(uint64_t offset, char* out, size_t room) const {
  while (true) {
    const ssize_t count = pread(descriptor_, out, room, static_cast<off_t>(offset));
    if (count >= 0) {
      return count;
    }
    if (errno != EINTR) {
      throw_system_error("read", path_);
    }
  }
}

std::string FileStream::bytes_before(uint64_t offset) const {
  std::string bytes(std::min<uint64_t>(offset, kRecentBytes), '\0');
  bytes.resize(read_at(offset - bytes.size(), bytes.data(), bytes.size()));
  return bytes;
}

}  // namespace tenon::io
