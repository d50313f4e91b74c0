#include "connectors/filesystems/local/local_filesystem.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "connectors/filesystems/local/glob.h"
#include "connectors/filesystems/local/local_file.h"
#include "connectors/filesystems/local/output_file.h"

namespace tenon::io {
namespace {

/// Where the system gives no descriptor or no more watches, it hears nothing.
class Inotify final : public FolderWatch {
 public:
  Inotify() = default;
  Inotify(const Inotify&) = delete;
  Inotify& operator=(const Inotify&) = delete;
  ~Inotify() override { close(descriptor_); }

  bool add(const std::string& folder) override {
    const int watch = inotify_add_watch(descriptor_, folder.c_str(),
                                        IN_MODIFY | IN_ATTRIB | IN_MOVE | IN_CREATE | IN_DELETE);
    // The system numbers its watches in rising order.
    return watch > std::exchange(last_watch_, std::max(watch, last_watch_));
  }

  bool has_news() override {
    std::array<char, 4096> events;
    bool any = false;
    ssize_t size = 0;
    do {
      size = read(descriptor_, events.data(), events.size());
      any |= size > 0;
    } while (size > std::ssize(events) / 2);
    return any;
  }

 private:
  int descriptor_ = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  int last_watch_ = 0;
};

void throw_if(std::error_code failure, std::string_view action, const std::string& path) {
  if (failure) {
    errno = failure.value();
    throw_system_error(action, path);
  }
}

class LocalFileSystem final : public FileSystem {
 public:
  std::optional<FileStatus> status(const std::string& path) const override {
    return path == "-" ? FileStatus{} : local_status(path);
  }

  Listing list(const std::string& pattern) const override { return list_local_files(pattern); }
  std::unique_ptr<FolderWatch> watch() const override { return std::make_unique<Inotify>(); }

  std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
    return std::make_shared<LocalFile>(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  }

  std::unique_ptr<WritableFile> create(const WriteRequest& request) const override {
    return std::make_unique<OutputFile>(request);
  }

  void make_folder(const std::string& path) const override {
    std::error_code failure;
    std::filesystem::create_directories(path, failure);
    throw_if(failure, "make the folder", path);
  }

  void sync_folder(const std::string& path) const override {
    const int folder = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (folder < 0) {
      return;
    }
    // EINVAL: this kind of file system has nothing to sync.
    const int error = fsync(folder) == 0 || errno == EINVAL ? 0 : errno;
    close(folder);
    throw_if({error, std::generic_category()}, "write", path);
  }

  bool can_rename() const override { return true; }

  void rename(const std::string& from, const std::string& to) const override {
    if (std::rename(from.c_str(), to.c_str()) != 0) {
      throw_system_error("write", to);
    }
  }

  void remove(const std::string& path) const override {
    std::error_code failure;
    std::filesystem::remove_all(path, failure);
    throw_if(failure, "remove", path);
  }
};

}  // namespace

const FileSystem& local_filesystem() {
  static const LocalFileSystem filesystem;
  return filesystem;
}

}  // namespace tenon::io
