#include "connectors/filesystems/s3/s3_place.h"

#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/url.h"

namespace tenon::io {
namespace {

constexpr size_t kBeforeBucket = std::string_view("s3://").size();

/// The reply to a HEAD has no body, and so only its status.
std::string reason_of(const Aws::S3::S3Error& error) {
  const int status = S3Place::status_of(error);
  const std::string& code = error.GetExceptionName();
  if (code == "NoSuchKey" || (code.empty() && status == 404)) {
    return "there is no such key";
  }
  if (code == "AccessDenied" || (code.empty() && status == 403)) {
    return "access is denied";
  }
  if (!code.empty()) {
    return fmt::format("{}: {}", code, error.GetMessage());
  }
  return status >= 300 ? fmt::format("HTTP {}", status) : error.GetMessage();
}

}  // namespace

S3Place::S3Place(std::string url, WantsStop wants_stop)
    : url_(std::move(url)), wants_stop_(std::move(wants_stop)) {
  if (shown_path(url_) != url_) {
    throw Error(ErrorKind::Usage,
                fmt::format("the URL of {} has a password or a query", printable(shown_path(url_))),
                {}, "S3 takes its settings from variables such as AWS_ACCESS_KEY_ID");
  }
  const size_t slash = std::min(url_.find('/', kBeforeBucket), url_.size());
  bucket_ = url_.substr(kBeforeBucket, slash - kBeforeBucket);
  key_ = url_.substr(std::min(slash + 1, url_.size()));
  if (bucket_.empty() || lower_ascii(bucket_).find_first_not_of(
                             "abcdefghijklmnopqrstuvwxyz0123456789.-_") != std::string::npos) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} is not of the form s3://BUCKET/KEY", printable(url_)), {},
                "a bucket has no wildcard; another server is named by AWS_ENDPOINT_URL");
  }
}

std::string S3Place::url_of(std::string_view key) const {
  return fmt::format("{}/{}", url_.substr(0, kBeforeBucket + bucket_.size()), key);
}

void S3Place::fail(std::string_view action, const Aws::S3::S3Error& error,
                   std::string_view suffix) const {
  if (error.GetErrorType() == Aws::S3::S3Errors::NO_SUCH_BUCKET) {
    fail_without_bucket(action);
  }
  const bool lacks_credentials = status_of(error) == 403 && S3Service::current()->is_anonymous();
  throw Error(ErrorKind::Io,
              fmt::format("cannot {} {}: {}{}", action, printable(url_), reason_of(error), suffix),
              {},
              lacks_credentials ? "no credentials were found: set AWS_ACCESS_KEY_ID and "
                                  "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
                                : "");
}

void S3Place::fail_without_bucket(std::string_view action) const {
  throw Error(ErrorKind::Io, fmt::format("cannot {} {}: there is no bucket \"{}\"", action,
                                         printable(url_), bucket_));
}

}  // namespace tenon::io
