#include "connectors/filesystems/http/http_client.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <exception>
#include <memory>
#include <new>
#include <utility>

#include <curl/curl.h>
#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

constexpr long kMostRedirects = 10;

/// The number that follows the first `mark`.
std::optional<uint64_t> number_after(std::string_view text, char mark) {
  uint64_t number = 0;
  const size_t at = text.find(mark);
  const bool is_read = at != std::string_view::npos &&
                       std::from_chars(text.begin() + at + 1, text.end(), number).ec == std::errc{};
  return is_read ? std::optional(number) : std::nullopt;
}

/// A URL that was copied from a browser may show its spaces.
std::string with_escaped_spaces(std::string_view url) {
  std::string escaped;
  for (const char c : url) {
    escaped += c == ' ' ? std::string_view("%20") : std::string_view(&c, 1);
  }
  return escaped;
}

/// One try of a request.
class Transfer {
 public:
  Transfer(CURL* handle, const HttpRequest& request, Attempts& attempts)
      : handle_(handle), request_(request), attempts_(attempts) {
    curl_easy_reset(handle_);
    set_connection();
    set_request();
  }

  /// It is no failure if the receiver had enough.
  CURLcode run() {
    const CURLcode code = curl_easy_perform(handle_);
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    if (code == CURLE_OK && !reply_) {
      start();
    }
    return has_enough_ ? CURLE_OK : code;
  }

  /// After a run without a failure.
  const HttpReply& reply() const { return *reply_; }

  /// libcurl names the host, but no other part of the URL.
  std::string reason(CURLcode code) const {
    return reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(code);
  }

  std::chrono::seconds asked_pause() const {
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle_, CURLINFO_RETRY_AFTER, &seconds);
    return std::chrono::seconds(seconds);
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle_, option, value);
  }

  void set_connection() {
    const long timeout = remote_timeout().count();
    set(CURLOPT_CONNECTTIMEOUT, timeout);
    set(CURLOPT_LOW_SPEED_TIME, timeout);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    if (const std::string certificates = trusted_certificates(); !certificates.empty()) {
      set(CURLOPT_CAINFO, certificates.c_str());
    }
    const bool is_secure = lower_ascii(request_.url).starts_with("https:");
    set(CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, kMostRedirects);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &Transfer::on_progress);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_ERRORBUFFER, reason_.data());
  }

  void set_request() {
    set(CURLOPT_URL, with_escaped_spaces(request_.url).c_str());
    set(CURLOPT_USERAGENT, "tenon/" TENON_VERSION);
    if (const std::optional<ByteRange> range = request_.range) {
      set(CURLOPT_RANGE, fmt::format("{}-{}", range->begin, range->end - 1).c_str());
    }
    if (!request_.known_etag.empty()) {
      headers_.reset(curl_slist_append(nullptr, ("If-None-Match: " + request_.known_etag).c_str()));
      set(CURLOPT_HTTPHEADER, headers_.get());
    }
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
    set(CURLOPT_WRITEDATA, this);
  }

  std::string header(const char* name) const {
    curl_header* found = nullptr;
    const CURLHcode code = curl_easy_header(handle_, name, 0, CURLH_HEADER, -1, &found);
    return code == CURLHE_OK ? found->value : "";
  }

  void start() {
    HttpReply& reply = reply_.emplace();
    curl_easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &reply.status);
    reply.etag = header("ETag");
    reply.modified = curl_getdate(header("Last-Modified").c_str(), nullptr);
    const int64_t date = curl_getdate(header("Date").c_str(), nullptr);
    reply.date = date >= 0 ? date : std::time(nullptr);
    curl_off_t length = -1;
    curl_easy_getinfo(handle_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    if (reply.is_part()) {
      // As in `bytes 0-99/1234`.
      const std::string range = header("Content-Range");
      reply.offset = number_after(range, ' ').value_or(UINT64_MAX);
      reply.size = number_after(range, '/');
    } else if (length >= 0) {
      reply.size = length;
    }
    has_enough_ = !(reply.is_whole() || reply.is_part()) || !request_.on_start(reply);
  }

  static size_t on_body(char* bytes, size_t /*one*/, size_t count, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    try {
      if (!transfer.reply_) {
        transfer.start();
      }
      transfer.has_enough_ = transfer.has_enough_ || !transfer.request_.on_bytes({bytes, count});
    } catch (...) {
      transfer.thrown_ = std::current_exception();
    }
    return transfer.has_enough_ || transfer.thrown_ ? CURL_WRITEFUNC_ERROR : count;
  }

  static int on_progress(void* self, curl_off_t /*total_down*/, curl_off_t /*down*/,
                         curl_off_t /*total_up*/, curl_off_t /*up*/) {
    return static_cast<Transfer*>(self)->attempts_.must_stop() ? 1 : 0;
  }

  CURL* handle_;
  const HttpRequest& request_;
  Attempts& attempts_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> reason_{};
  std::optional<HttpReply> reply_;
  bool has_enough_ = false;
  /// No exception may pass through libcurl.
  std::exception_ptr thrown_;
};

std::string_view meaning_of_status(long status) {
  switch (status) {
    case 401:
      return "the server wants a user and a password, or others";
    case 403:
      return "access is denied";
    case 404:
    case 410:
      return "there is no such file";
    case 429:
      return "the server gets too many requests";
    default:
      return status >= 500 ? "the server failed" : "the server did not send the file";
  }
}

}  // namespace

HttpClient::HttpClient(WantsStop wants_stop) : wants_stop_(std::move(wants_stop)) {}

HttpClient::~HttpClient() {
  curl_easy_cleanup(handle_);
}

HttpReply HttpClient::get(const HttpRequest& request) {
  // It is counted, so that no other user of libcurl in the process can end it.
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::scoped_lock lock(mutex_);
  handle_ = handle_ != nullptr || started != CURLE_OK ? handle_ : curl_easy_init();
  if (handle_ == nullptr) {
    throw std::bad_alloc();
  }
  for (Attempts attempts(wants_stop_);;) {
    Transfer transfer(handle_, request, attempts);
    if (const CURLcode code = transfer.run(); code != CURLE_OK) {
      if (attempts.retry(is_passing_failure(code))) {
        continue;
      }
      throw Error(ErrorKind::Io, fmt::format("cannot read {}: {}{}", printable(request.name),
                                             transfer.reason(code), attempts.summary()));
    }
    const HttpReply& reply = transfer.reply();
    if (reply.is_whole() || reply.is_part() || reply.is_unchanged() || reply.is_missing() ||
        reply.refuses_range()) {
      return reply;
    }
    if (!attempts.retry(is_passing_status(reply.status), transfer.asked_pause())) {
      throw_http_status(request.name, reply.status, attempts.summary());
    }
  }
}

bool is_passing_failure(int code) {
  constexpr std::array kPassing = {
      CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT,
      CURLE_SSL_CONNECT_ERROR,    CURLE_SEND_ERROR,      CURLE_RECV_ERROR,
      CURLE_GOT_NOTHING,          CURLE_PARTIAL_FILE,    CURLE_HTTP2,
      CURLE_HTTP2_STREAM};
  return std::ranges::contains(kPassing, static_cast<CURLcode>(code));
}

void throw_http_status(std::string_view name, long status, std::string_view suffix) {
  throw Error(ErrorKind::Io, fmt::format("cannot read {}: HTTP {}, {}{}", printable(name), status,
                                         meaning_of_status(status), suffix));
}

}  // namespace tenon::io
