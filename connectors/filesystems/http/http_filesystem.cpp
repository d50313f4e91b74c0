#include "connectors/filesystems/http/http_filesystem.h"

#include <map>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/url.h"
#include "connectors/filesystems/http/http_version.h"
#include "connectors/filesystems/remote/remote_file.h"

namespace tenon::io {
namespace {

class HttpFileSystem final : public FileSystem {
 public:
  explicit HttpFileSystem(WantsStop wants_stop)
      : client_(std::make_shared<HttpClient>(std::move(wants_stop))) {}

  /// URLs that differ only in what is not shown are numbered.
  std::string admit(const std::string& url) override {
    const std::scoped_lock lock(mutex_);
    std::string name = shown_path(url);
    for (int number = 2; entries_.contains(name) && entries_.at(name).address.url != url;
         ++number) {
      name = fmt::format("{} ({})", shown_path(url), number);
    }
    entries_.try_emplace(name, HttpAddress{client_, url, name});
    return name;
  }

  PathMeaning meaning_of(const std::string& path) const override { return {.pattern = path}; }

  std::optional<FileStatus> status(const std::string& path) const override {
    const std::shared_ptr<RemoteObject> object = version_of(path, true).object;
    return object ? std::optional(object->file().status) : std::nullopt;
  }

  Listing list(const std::string& pattern) const override {
    Listing listing{.effort = 1};
    if (const std::shared_ptr<RemoteObject> object = version_of(pattern, true).object) {
      listing.files.push_back(object->file());
    }
    return listing;
  }

  std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
    const HttpVersion version = version_of(path, false);
    if (!version.object) {
      throw_http_status(shown_path(path), version.reply.status);
    }
    return open_remote_file(version.object);
  }

  std::unique_ptr<WritableFile> create(const WriteRequest& request) const override {
    throw Error(ErrorKind::Unsupported,
                fmt::format("{} cannot be written", printable(shown_path(request.path))));
  }

 private:
  struct Entry {
    HttpAddress address;
    HttpVersion version;
  };

  HttpVersion version_of(const std::string& path, bool looks_again) const {
    const std::scoped_lock lock(mutex_);
    Entry& entry =
        entries_.try_emplace(path, HttpAddress{client_, path, shown_path(path)}).first->second;
    if (looks_again || !entry.version.object) {
      entry.version = look_at(entry.address, entry.version);
    }
    return entry.version;
  }

  std::shared_ptr<HttpClient> client_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Entry> entries_;
};

}  // namespace

std::unique_ptr<FileSystem> make_http_filesystem(WantsStop wants_stop) {
  return std::make_unique<HttpFileSystem>(std::move(wants_stop));
}

}  // namespace tenon::io
