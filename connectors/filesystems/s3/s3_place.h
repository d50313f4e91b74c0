#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "connectors/filesystems/remote/attempts.h"
#include "connectors/filesystems/s3/aws_library.h"
#include "connectors/filesystems/s3/s3_service.h"

namespace tenon::io {

/// A key or a prefix in a bucket, and the way to make requests about it.
class S3Place {
 public:
  /// Throws error[usage] unless `url` is `s3://BUCKET/KEY`, without any secret.
  S3Place(std::string url, WantsStop wants_stop);

  const std::string& url() const { return url_; }
  const std::string& bucket() const { return bucket_; }
  const std::string& key() const { return key_; }
  /// The URL of another key of the bucket.
  std::string url_of(std::string_view key) const;

  /// A request of the SDK's that names the bucket and the key.
  template <typename Request>
  Request request() const {
    Request made;
    made.SetBucket(bucket_);
    made.SetKey(key_);
    return made;
  }

  /// Gives the outcome of `call(client)`, which is tried again after failures that may pass. A
  /// failure is thrown as `cannot ACTION URL: reason`, unless its HTTP status is `expected`.
  template <typename Call>
  auto send(std::string_view action, Call call, std::initializer_list<int> expected = {}) const {
    const std::shared_ptr<S3Service> service = S3Service::current();
    Attempts attempts(wants_stop_);
    const StoppableRequests stoppable(attempts);
    while (true) {
      auto outcome = call(*service->client_for(bucket_));
      if (outcome.IsSuccess()) {
        return outcome;
      }
      const Aws::S3::S3Error& error = outcome.GetError();
      if (service->learn_region(bucket_, error)) {
        continue;
      }
      if (std::ranges::contains(expected, status_of(error))) {
        return outcome;
      }
      if (!attempts.retry(error.ShouldRetry() || is_passing_status(status_of(error)))) {
        fail(action, error, attempts.summary());
      }
    }
  }

  static int status_of(const Aws::S3::S3Error& error) {
    return static_cast<int>(error.GetResponseCode());
  }

  [[noreturn]] void fail(std::string_view action, const Aws::S3::S3Error& error,
                         std::string_view suffix = {}) const;
  [[noreturn]] void fail_without_bucket(std::string_view action) const;

 private:
  std::string url_;
  std::string bucket_;
  std::string key_;
  WantsStop wants_stop_;
};

}  // namespace tenon::io
