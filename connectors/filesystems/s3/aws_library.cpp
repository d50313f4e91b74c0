#include "connectors/filesystems/s3/aws_library.h"

#include <memory>

#include <aws/core/Aws.h>
#include <aws/core/http/HttpClientFactory.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>
#include <curl/curl.h>

namespace tenon::io {
namespace {

thread_local Attempts* running_attempts = nullptr;

/// The SDK itself asks whether to go on only when bytes move, and so never on a silent server.
class StoppableClient final : public Aws::Http::CurlHttpClient {
 public:
  using CurlHttpClient::CurlHttpClient;

 private:
  void OverrideOptionsOnConnectionHandle(CURL* handle) const override {
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, &on_progress);
    // In a key, `..` is a name like any other.
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
  }

  static int on_progress(void* /*data*/, curl_off_t /*total_down*/, curl_off_t /*down*/,
                         curl_off_t /*total_up*/, curl_off_t /*up*/) {
    return running_attempts != nullptr && running_attempts->must_stop() ? 1 : 0;
  }
};

class StoppableClients final : public Aws::Http::HttpClientFactory {
 public:
  std::shared_ptr<Aws::Http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& configuration) const override {
    return std::make_shared<StoppableClient>(configuration);
  }

  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(
      const Aws::String& uri, Aws::Http::HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    return CreateHttpRequest(Aws::Http::URI(uri), method, streams);
  }

  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(
      const Aws::Http::URI& uri, Aws::Http::HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    auto request = std::make_shared<Aws::Http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(streams);
    return request;
  }

  void InitStaticState() override { Aws::Http::CurlHttpClient::InitGlobalState(); }
};

class AwsLibrary {
 public:
  AwsLibrary() {
    options_.httpOptions.httpClientFactory_create_fn = [] {
      return std::make_shared<StoppableClients>();
    };
    options_.httpOptions.compliantRfc3986Encoding = true;
    options_.httpOptions.preservePathSeparators = true;
    Aws::InitAPI(options_);
  }
  AwsLibrary(const AwsLibrary&) = delete;
  AwsLibrary& operator=(const AwsLibrary&) = delete;
  ~AwsLibrary() { Aws::ShutdownAPI(options_); }

 private:
  Aws::SDKOptions options_;
};

}  // namespace

void start_aws_library() {
  static const AwsLibrary library;
}

StoppableRequests::StoppableRequests(Attempts& attempts) {
  running_attempts = &attempts;
}

StoppableRequests::~StoppableRequests() {
  running_attempts = nullptr;
}

}  // namespace tenon::io
