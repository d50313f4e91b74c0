#include "connectors/filesystems/s3/s3_filesystem.h"

#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/filesystems/local/glob.h"
#include "connectors/filesystems/remote/remote_file.h"
#include "connectors/filesystems/s3/s3_output.h"
#include "connectors/filesystems/s3/s3_place.h"

namespace tenon::io {
namespace {

namespace model = Aws::S3::Model;

struct S3Version {
  std::string etag;
  FileStatus status;
};

S3Version s3_version(const std::string& url, const std::string& etag, int64_t size) {
  return {etag, remote_status(url, etag, size)};
}

model::HeadObjectOutcome head_object(const S3Place& place, std::initializer_list<int> expected) {
  const auto request = place.request<model::HeadObjectRequest>();
  return place.send("read", [&](auto& client) { return client.HeadObject(request); }, expected);
}

model::ListObjectsV2Result list_page(const S3Place& place, model::ListObjectsV2Request& request) {
  request.SetBucket(place.bucket());
  return place.send("read", [&](auto& client) { return client.ListObjectsV2(request); })
      .GetResultWithOwnership();
}

bool is_s3_folder(const S3Place& place) {
  const std::string& key = place.key();
  model::ListObjectsV2Request request;
  request.SetPrefix(key.empty() || key.ends_with('/') ? key : key + '/');
  request.SetMaxKeys(1);
  return !list_page(place, request).GetContents().empty() || key.empty();
}

std::string fetch_s3_range(const S3Place& place, const std::string& etag, ByteRange range) {
  auto request = place.request<model::GetObjectRequest>();
  request.SetRange(fmt::format("bytes={}-{}", range.begin, range.end - 1));
  request.SetIfMatch(etag);
  const auto outcome =
      place.send("read", [&](auto& client) { return client.GetObject(request); }, {404, 412, 416});
  // Not every server heeds If-Match.
  if (!outcome.IsSuccess() || outcome.GetResult().GetETag() != etag) {
    throw_replaced(place.url());
  }
  std::string bytes(range.size(), '\0');
  if (outcome.GetResult().GetContentLength() != std::ssize(bytes) ||
      !outcome.GetResult().GetBody().read(bytes.data(), std::ssize(bytes))) {
    throw Error(ErrorKind::Io,
                fmt::format("cannot read {}: the server did not send the range that was asked for",
                            printable(place.url())));
  }
  return bytes;
}

/// A pattern, cut at its first wildcard.
struct CutPattern {
  std::string prefix;
  std::string rest;
};

CutPattern cut_at_wildcard(std::string_view pattern) {
  CutPattern cut;
  size_t at = 0;
  for (; at < pattern.size() && !std::string_view("*?[{").contains(pattern[at]); ++at) {
    at += pattern[at] == '\\' && at + 1 < pattern.size() ? 1 : 0;
    cut.prefix += pattern[at];
  }
  cut.rest = pattern.substr(at);
  return cut;
}

/// Some servers quote an ETag in a header, but not in a listing.
std::string quoted_etag(const std::string& etag) {
  return etag.ends_with('"') ? etag : fmt::format("\"{}\"", etag);
}

class S3FileSystem final : public FileSystem {
 public:
  explicit S3FileSystem(WantsStop wants_stop) : wants_stop_(std::move(wants_stop)) {}

  std::string admit(const std::string& url) override { return S3Place(url, wants_stop_).url(); }

  std::optional<FileStatus> status(const std::string& path) const override {
    const S3Place place(path, wants_stop_);
    // If it is the bucket or a right that is missing, only the listing says so.
    if (const std::optional<S3Version> version = look(place, {400, 403, 404})) {
      return version->status;
    }
    return is_s3_folder(place) ? std::optional(FileStatus{.directory = true}) : std::nullopt;
  }

  Listing list(const std::string& pattern) const override {
    const S3Place place(pattern, wants_stop_);
    const CutPattern cut = cut_at_wildcard(place.key());
    if (!cut.rest.empty()) {
      return list_matches(place, cut);
    }
    // One object is found without the right to list.
    Listing listing{.effort = 1};
    const S3Place object(place.url_of(cut.prefix), wants_stop_);
    if (const std::optional<S3Version> version = look(object, {404})) {
      listing.files.push_back({object.url(), version->status});
    }
    return listing;
  }

  std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
    const S3Place place(path, wants_stop_);
    std::optional<S3Version> version = last_seen(path);
    version = version ? version : look(place, {});
    if (!version) {
      throw Error(ErrorKind::Io,
                  fmt::format("cannot read {}: no key has this prefix", printable(path)));
    }
    const std::scoped_lock lock(mutex_);
    if (!last_opened_ || !last_opened_->file().status.is_as(version->status)) {
      last_opened_ = std::make_shared<RemoteObject>(
          ListedFile{path, version->status}, std::bind_front(fetch_s3_range, place, version->etag));
    }
    return open_remote_file(last_opened_);
  }

  std::unique_ptr<WritableFile> create(const WriteRequest& request) const override {
    return create_s3_object(request);
  }

  /// Only of one object: without a rename, no output makes a folder that it must remove.
  void remove(const std::string& path) const override {
    const S3Place place(path, wants_stop_);
    const auto request = place.request<model::DeleteObjectRequest>();
    place.send("remove", [&](auto& client) { return client.DeleteObject(request); }, {404});
  }

 private:
  /// Nothing for a prefix, and for a failure whose status is `expected`.
  std::optional<S3Version> look(const S3Place& place, std::initializer_list<int> expected) const {
    if (place.key().empty() || place.key().ends_with('/')) {
      return std::nullopt;
    }
    const model::HeadObjectOutcome outcome = head_object(place, expected);
    const std::scoped_lock lock(mutex_);
    if (!outcome.IsSuccess()) {
      seen_.erase(place.url());
      return std::nullopt;
    }
    const model::HeadObjectResult& head = outcome.GetResult();
    return seen_[place.url()] = s3_version(place.url(), head.GetETag(), head.GetContentLength());
  }

  std::optional<S3Version> last_seen(const std::string& path) const {
    const std::scoped_lock lock(mutex_);
    const auto found = seen_.find(path);
    return found == seen_.end() ? std::nullopt : std::optional(found->second);
  }

  Listing list_matches(const S3Place& pattern, const CutPattern& cut) const {
    model::ListObjectsV2Request request;
    request.SetPrefix(cut.prefix);
    if (!cut.rest.contains('/') && !cut.rest.contains("**")) {
      request.SetDelimiter("/");
    }
    Listing listing;
    std::map<std::string, S3Version> found;
    do {
      const model::ListObjectsV2Result page = list_page(pattern, request);
      for (const model::Object& object : page.GetContents()) {
        const std::string url = pattern.url_of(object.GetKey());
        // Consoles show an empty folder by a key that ends with a slash.
        if (!url.ends_with('/') && would_be_listed(pattern.url(), url)) {
          found[url] = s3_version(url, quoted_etag(object.GetETag()), object.GetSize());
        }
      }
      listing.effort += page.GetContents().size();
      request.SetContinuationToken(page.GetIsTruncated() ? page.GetNextContinuationToken() : "");
    } while (!request.GetContinuationToken().empty());

    listing.files.reserve(found.size());
    for (const auto& [url, version] : found) {
      listing.files.push_back({url, version.status});
    }
    const std::scoped_lock lock(mutex_);
    std::erase_if(seen_, [&](const auto& entry) {
      return found.contains(entry.first) || would_be_listed(pattern.url(), entry.first);
    });
    seen_.merge(found);
    return listing;
  }

  WantsStop wants_stop_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, S3Version> seen_;
  /// A file is opened once for its columns and again for its rows.
  mutable std::shared_ptr<RemoteObject> last_opened_;
};

}  // namespace

std::unique_ptr<FileSystem> make_s3_filesystem(WantsStop wants_stop) {
  return std::make_unique<S3FileSystem>(std::move(wants_stop));
}

}  // namespace tenon::io
