#include "cache/own_files.h"

#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>

namespace tenon::cache {

std::string user_prefix() {
  return std::to_string(geteuid()) + "-";
}

Descriptor open_own(const std::string& path, int flags) {
  Descriptor file(
      open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR));
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    return Descriptor();
  }
  if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    errno = EPERM;
    return Descriptor();
  }
  return file;
}

}  // namespace tenon::cache
