#include "connectors/filesystems/registry/filesystems.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/names.h"
#include "common/url.h"
#include "connectors/filesystems/http/http_filesystem.h"
#include "connectors/filesystems/local/local_filesystem.h"
#include "connectors/filesystems/s3/s3_filesystem.h"

namespace tenon::io {
namespace {

/// The local filesystem needs no row: it serves whatever is no URL.
struct Row {
  std::string_view scheme;
  /// It must be cheap, and start nothing before the first request.
  std::unique_ptr<FileSystem> (*make)(WantsStop wants_stop);
  bool is_writable = false;
};

constexpr std::array kFileSystems = {
    Row{"http", make_http_filesystem},
    Row{"https", make_http_filesystem},
    Row{"s3", make_s3_filesystem, true},
};

const Row* row_of(std::string_view path) {
  const auto* row = std::ranges::find(kFileSystems, lower_ascii(scheme_of(path)), &Row::scheme);
  return row == kFileSystems.end() ? nullptr : row;
}

/// Hands each path to the filesystem of its scheme.
class Mounts final : public FileSystem {
 public:
  explicit Mounts(const WantsStop& wants_stop) {
    for (const Row& row : kFileSystems) {
      remote_[&row] = row.make(wants_stop);
    }
  }

  const FileSystem& of(std::string_view path) const {
    const Row* const row = row_of(path);
    return row != nullptr ? *remote_.at(row) : local_filesystem();
  }

  std::string admit(const std::string& path) override {
    if (!is_url(path)) {
      return path;
    }
    const Row* const row = row_of(path);
    if (row == nullptr) {
      throw Error(
          ErrorKind::Unsupported, fmt::format("files are not read from {}://", scheme_of(path)), {},
          fmt::format("a URL begins with {}://",
                      fmt::join(kFileSystems | std::views::transform(&Row::scheme), ":// or ")));
    }
    return remote_.at(row)->admit(path);
  }

  PathMeaning meaning_of(const std::string& path) const override {
    return of(path).meaning_of(path);
  }
  std::optional<FileStatus> status(const std::string& path) const override {
    return of(path).status(path);
  }
  Listing list(const std::string& pattern) const override { return of(pattern).list(pattern); }
  std::unique_ptr<FolderWatch> watch() const override { return local_filesystem().watch(); }
  std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
    return of(path).open(path);
  }
  std::unique_ptr<WritableFile> create(const WriteRequest& request) const override {
    return of(request.path).create(request);
  }

 private:
  std::map<const Row*, std::unique_ptr<FileSystem>> remote_;
};

}  // namespace

std::string_view scheme_of(std::string_view path) {
  const size_t end = path.find("://");
  return path.substr(0, end == std::string_view::npos ? 0 : end);
}

bool is_remote_output(std::string_view path) {
  const Row* const row = row_of(path);
  return row != nullptr && row->is_writable && shown_path(path) == path;
}

const FileSystem& filesystem_of(std::string_view path) {
  if (!is_url(path)) {
    return local_filesystem();
  }
  static const Mounts shared(nullptr);
  return shared.of(path);
}

std::shared_ptr<const FileSystem> mount(std::vector<std::string>& paths,
                                        const std::function<bool()>& wants_stop) {
  auto mounts = std::make_shared<Mounts>(wants_stop);
  for (std::string& path : paths) {
    path = mounts->admit(path);
  }
  return mounts;
}

std::string pattern_of(const std::string& path) {
  return filesystem_of(path).meaning_of(path).pattern;
}

}  // namespace tenon::io
