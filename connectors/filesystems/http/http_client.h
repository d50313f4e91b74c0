#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/filesystems/filesystem.h"
#include "connectors/filesystems/remote/attempts.h"

namespace tenon::io {

/// What the headers of the last reply say, after any redirects.
struct HttpReply {
  long status = 0;
  std::string etag;
  /// In seconds since 1970, or -1. `date` is the server's time.
  int64_t modified = -1;
  int64_t date = -1;
  /// Of the whole file.
  std::optional<uint64_t> size;
  /// Where the body begins in the file.
  uint64_t offset = 0;

  bool is_whole() const { return status == 200; }
  bool is_part() const { return status == 206; }
  bool is_unchanged() const { return status == 304; }
  bool is_missing() const { return status == 404 || status == 410; }
  bool refuses_range() const { return status == 416; }
};

struct HttpRequest {
  std::string url;
  /// For messages.
  std::string name;
  std::optional<ByteRange> range;
  /// The ETag of a version that need not be sent again.
  std::string known_etag;
  /// Called before the body of each try. It and `on_bytes` return whether they want more.
  std::function<bool(const HttpReply& reply)> on_start;
  std::function<bool(std::string_view bytes)> on_bytes;
};

/// Makes one request at a time, over connections that it keeps.
class HttpClient {
 public:
  explicit HttpClient(WantsStop wants_stop);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// Tries again after failures that may pass. Throws for any status that HttpReply has no word
  /// for.
  HttpReply get(const HttpRequest& request);

 private:
  WantsStop wants_stop_;
  std::mutex mutex_;
  /// libcurl's handle, from the first request on.
  void* handle_ = nullptr;
};

/// Whether one of libcurl's codes says that the same request may succeed later.
bool is_passing_failure(int code);

/// Throws error[io]: `cannot read NAME: HTTP 404, there is no such file`, and then `suffix`.
[[noreturn]] void throw_http_status(std::string_view name, long status,
                                    std::string_view suffix = {});

}  // namespace tenon::io
