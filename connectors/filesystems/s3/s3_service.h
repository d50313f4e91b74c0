#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include <aws/s3/S3Client.h>

namespace tenon::io {

/// The endpoint and the credentials that the environment gives, and what was learned of buckets.
class S3Service {
 public:
  /// The same one for as long as the variables of the environment stay the same.
  static std::shared_ptr<S3Service> current();

  S3Service();

  /// No credentials were found, so requests are not signed.
  bool is_anonymous() const { return is_anonymous_; }
  std::shared_ptr<const Aws::S3::S3Client> client_for(const std::string& bucket);
  /// Whether the error tells for the first time that the bucket lies in another region.
  bool learn_region(const std::string& bucket, const Aws::S3::S3Error& error);

  bool was_checked(const std::string& bucket);
  void note_checked(const std::string& bucket);

 private:
  Aws::S3::S3ClientConfiguration configuration_;
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials_;
  bool is_anonymous_ = false;

  std::mutex mutex_;
  /// By region.
  std::map<std::string, std::shared_ptr<const Aws::S3::S3Client>> clients_;
  /// By bucket, where it is not the configured one.
  std::map<std::string, std::string> regions_;
  std::set<std::string> checked_;
};

}  // namespace tenon::io
