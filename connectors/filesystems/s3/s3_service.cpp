#include "connectors/filesystems/s3/s3_service.h"

#include <chrono>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <utility>

#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <unistd.h>

#include "connectors/filesystems/s3/aws_library.h"

namespace tenon::io {
namespace {

std::string first_variable(std::initializer_list<const char*> names, std::string otherwise) {
  for (const char* name : names) {
    if (const char* const value = std::getenv(name); value != nullptr && *value != '\0') {
      return value;
    }
  }
  return otherwise;
}

std::string aws_variables() {
  std::string all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with("AWS_") || variable.starts_with("TENON_REMOTE_")) {
      all.append(variable).push_back('\0');
    }
  }
  return all;
}

Aws::S3::S3ClientConfiguration s3_configuration() {
  // A bucket tells its own region, so the machine's metadata need not be asked for one.
  Aws::S3::S3ClientConfiguration settings(
      Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  settings.region = first_variable({"AWS_REGION"}, settings.region);
  settings.endpointOverride = first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, "");
  settings.useVirtualAddressing = settings.endpointOverride.empty();
  settings.caFile = first_variable({"AWS_CA_BUNDLE"}, trusted_certificates());
  settings.allowSystemProxy = true;
  settings.connectTimeoutMs = std::chrono::milliseconds(remote_timeout()).count();
  settings.requestTimeoutMs = settings.connectTimeoutMs;
  // Attempts does the retrying, and heeds a stop meanwhile.
  settings.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  // Many servers other than Amazon's refuse the newer checksums.
  settings.checksumConfig.requestChecksumCalculation =
      Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  settings.checksumConfig.responseChecksumValidation =
      Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return settings;
}

}  // namespace

std::shared_ptr<S3Service> S3Service::current() {
  start_aws_library();
  static std::mutex mutex;
  static std::string variables;
  static std::shared_ptr<S3Service> service;
  const std::scoped_lock lock(mutex);
  if (std::string now = aws_variables(); !service || now != variables) {
    service = std::make_shared<S3Service>();
    variables = std::move(now);
  }
  return service;
}

S3Service::S3Service()
    : configuration_(s3_configuration()),
      credentials_(std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>()),
      is_anonymous_(credentials_->GetAWSCredentials().IsEmpty()) {
  // The chain would search again for each request, which can take seconds.
  if (is_anonymous_) {
    credentials_ = std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>();
  }
}

std::shared_ptr<const Aws::S3::S3Client> S3Service::client_for(const std::string& bucket) {
  const std::scoped_lock lock(mutex_);
  const std::string& region =
      regions_.contains(bucket) ? regions_.at(bucket) : configuration_.region;
  std::shared_ptr<const Aws::S3::S3Client>& client = clients_[region];
  if (!client) {
    Aws::S3::S3ClientConfiguration settings = configuration_;
    settings.region = region;
    client = std::make_shared<Aws::S3::S3Client>(credentials_, nullptr, settings);
  }
  return client;
}

bool S3Service::learn_region(const std::string& bucket, const Aws::S3::S3Error& error) {
  const auto& headers = error.GetResponseHeaders();
  const auto told = headers.find("x-amz-bucket-region");
  const std::scoped_lock lock(mutex_);
  return told != headers.end() && !told->second.empty() && told->second != configuration_.region &&
         regions_.emplace(bucket, told->second).second;
}

bool S3Service::was_checked(const std::string& bucket) {
  const std::scoped_lock lock(mutex_);
  return checked_.contains(bucket);
}

void S3Service::note_checked(const std::string& bucket) {
  const std::scoped_lock lock(mutex_);
  checked_.insert(bucket);
}

}  // namespace tenon::io
