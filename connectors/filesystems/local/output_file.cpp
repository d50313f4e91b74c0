#include "connectors/filesystems/local/output_file.h"

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/invariant.h"

namespace tenon::io {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;

/// The descriptor that `path` stands for. Opening such a path anew would lose the shell's `>>`.
std::optional<int> inherited_descriptor(std::string_view path) {
  if (path.empty() || path == "-" || path == "/dev/stdout") {
    return STDOUT_FILENO;
  }
  if (path == "/dev/stderr") {
    return STDERR_FILENO;
  }
  for (const std::string_view prefix : {"/dev/fd/", "/proc/self/fd/"}) {
    int number = 0;
    if (path.starts_with(prefix) && path.size() > prefix.size() &&
        std::from_chars(path.begin() + prefix.size(), path.end(), number).ptr == path.end()) {
      return number;
    }
  }
  return std::nullopt;
}

/// The file that `path` leads to, which need not exist.
fs::path follow_links(fs::path path) {
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) {
      break;
    }
    path = path.parent_path() / next;
  }
  return path;
}

fs::path directory_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

std::string temporary_beside(const fs::path& path) {
  std::random_device random;
  return directory_of(path) / fmt::format(".tenon-{:08x}{:08x}.tmp", random(), random());
}

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor);
}

}  // namespace

OutputFile::OutputFile(const WriteRequest& request)
    : name_(request.path.empty() || request.path == "-" ? "standard output" : request.path),
      patience_(request.host.wants_stop) {
  // Either signal would end the process before `write` could say what went wrong.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (const std::optional<int> inherited = inherited_descriptor(request.path)) {
    descriptor_ = fcntl(*inherited, F_DUPFD_CLOEXEC, 0);
  } else {
    open_path(request);
  }
  if (descriptor_ < 0) {
    fail("open");
  }
  outlet_.emplace(descriptor_, name_, patience_);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

void OutputFile::open_path(const WriteRequest& request) {
  const char* path = request.path.c_str();
  struct stat old{};
  const bool exists = stat(path, &old) == 0;
  if (!exists && errno != ENOENT) {
    fail("open");
  }
  is_file_ = !exists || S_ISREG(old.st_mode);
  if (!is_file_) {
    descriptor_ = patience_.open(request.path, O_WRONLY);
  } else if (request.atomic && !request.resume_at) {
    if (exists && access(path, W_OK) != 0) {
      fail("replace");
    }
    target_ = follow_links(request.path);
    open_temporary();
    if (exists && descriptor_ >= 0) {
      fchmod(descriptor_, old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    }
  } else {
    length_ = request.resume_at.value_or(0);
    if (std::cmp_less(old.st_size, length_)) {
      throw Error(ErrorKind::Checkpoint,
                  fmt::format("{} has {} bytes, but had {} at the checkpoint: it was {} since",
                              name_, old.st_size, length_, exists ? "cut or replaced" : "removed"));
    }
    descriptor_ = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kNewFileMode);
    if (descriptor_ >= 0 && std::cmp_greater(old.st_size, length_) &&
        ftruncate(descriptor_, static_cast<off_t>(length_)) != 0) {
      close(std::exchange(descriptor_, -1));
    }
  }
}

void OutputFile::open_temporary() {
  // A file without a name vanishes however the process ends. Naming it later takes /proc.
  if (access("/proc/self/fd", F_OK) == 0) {
    descriptor_ =
        open(directory_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
  }
  if (descriptor_ < 0) {
    temporary_ = temporary_beside(target_);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kNewFileMode);
  }
}

bool OutputFile::is_terminal() const {
  return isatty(descriptor_) != 0;
}

void OutputFile::write(std::string_view bytes) {
  invariant(outlet_ || bytes.empty(), "nothing is written after the commit");
  if (outlet_ && !outlet_->write(bytes)) {
    if (errno == EPIPE) {
      throw OutputClosed{};
    }
    fail("write");
  }
  length_ += bytes.size();
}

void OutputFile::sync() {
  if (!is_file_ || descriptor_ < 0) {
    return;
  }
  if (fdatasync(descriptor_) != 0) {
    fail("write");
  }
  // An atomic file is not in its directory yet.
  if (!target_.empty()) {
    return;
  }
  // A new file is durable only once its directory is.
  const int directory = open(directory_of(follow_links(name_)).c_str(), O_RDONLY | O_CLOEXEC);
  if (directory >= 0) {
    fsync(directory);
    close(directory);
  }
}

void OutputFile::commit() {
  outlet_.reset();
  if (!target_.empty() && temporary_.empty()) {
    give_name();
  }
  // A network file system reports a full disk as late as this.
  if (close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) {
    fail("write");
  }
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail("replace");
  }
  temporary_.clear();
}

/// A link cannot replace a file, so one that is in the way costs a moment under another name.
void OutputFile::give_name() {
  const std::string source = path_of_descriptor(descriptor_);
  const auto link_as = [&](const std::string& name) {
    return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  if (link_as(target_)) {
    return;
  }
  temporary_ = temporary_beside(target_);
  if (!link_as(temporary_)) {
    fail("write");
  }
}

void OutputFile::fail(std::string_view action) const {
  throw Error(ErrorKind::Io, fmt::format("cannot {} {}: {}", action, name_,
                                         std::generic_category().message(errno)));
}

}  // namespace tenon::io
