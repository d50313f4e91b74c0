#include "connectors/filesystems/local/local_filesystem.h"

#include <algorithm>
#include <span>

#include <fcntl.h>
#include <glob.h>

#include "connectors/filesystems/local/local_file.h"
#include "connectors/filesystems/local/output_file.h"

namespace tenon::io {
namespace {

class LocalFileSystem final : public FileSystem {
 public:
  std::optional<FileStatus> status(const std::string& path) const override {
    return path == "-" ? FileStatus{} : local_status(path);
  }

  std::vector<ListedFile> list(const std::string& pattern) const override {
    if (const std::optional<FileStatus> named = local_status(pattern)) {
      return {{pattern, *named}};
    }
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
    if (glob(pattern.c_str(), GLOB_NOSORT | GLOB_BRACE, nullptr, &found) != 0) {
      return {};
    }
    std::vector<ListedFile> files;
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      if (const std::optional<FileStatus> match = local_status(path); match && match->regular) {
        files.push_back({path, *match});
      }
    }
    std::ranges::sort(files, {}, &ListedFile::path);
    return files;
  }

  std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
    return std::make_shared<LocalFile>(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  }

  std::unique_ptr<WritableFile> create(const WriteRequest& request) const override {
    return std::make_unique<OutputFile>(request);
  }
};

}  // namespace

const FileSystem& local_filesystem() {
  static const LocalFileSystem filesystem;
  return filesystem;
}

}  // namespace tenon::io
