#include "connectors/formats/avro/registry_client.h"

#include <array>
#include <chrono>
#include <new>
#include <thread>
#include <utility>

#include <curl/curl.h>
#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"
#include "common/url.h"
#include "connectors/filesystems/http/http_client.h"

namespace tenon::io::avro {
namespace {

constexpr auto kRegistryPause = std::chrono::milliseconds(250);
constexpr auto kTimeBetweenWarnings = std::chrono::seconds(10);
constexpr long kRequestSeconds = 10;

size_t append_reply(char* bytes, size_t /*one*/, size_t count, void* body) noexcept {
  auto& text = *static_cast<std::string*>(body);
  if (text.size() + count > limits::kSqlBytes) {
    return CURL_WRITEFUNC_ERROR;
  }
  text.append(bytes, count);
  return count;
}

}  // namespace

RegistryClient::RegistryClient(RegistrySettings settings, Host host)
    : settings_(std::move(settings)), host_(std::move(host)) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  handle_.reset(started == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  headers_.reset(curl_slist_append(nullptr, "Content-Type: application/vnd.schemaregistry.v1+json"),
                 curl_slist_free_all);
  if (!handle_ || !headers_) {
    throw std::bad_alloc();
  }
}

std::string RegistryClient::title() const {
  return fmt::format("the registry {} of {}", printable(shown_path(settings_.url)),
                     settings_.owner);
}

std::string RegistryClient::escaped(std::string_view text) const {
  const std::unique_ptr<char, decltype(&curl_free)> segment(
      curl_easy_escape(handle_.get(), text.data(), static_cast<int>(text.size())), curl_free);
  if (!segment) {
    throw std::bad_alloc();
  }
  return segment.get();
}

void RegistryClient::set_options(const std::string& path, const std::string& body,
                                 RegistryReply& reply) {
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(handle_.get(), option, value);
  };
  const auto set_if_given = [&](CURLoption option, const std::string& text) {
    if (!text.empty()) {
      set(option, text.c_str());
    }
  };
  curl_easy_reset(handle_.get());
  set(CURLOPT_URL, (settings_.url + path).c_str());
  set(CURLOPT_USERAGENT, "tenon/" TENON_VERSION);
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_TIMEOUT, kRequestSeconds);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_WRITEFUNCTION, append_reply);
  set(CURLOPT_WRITEDATA, &reply.body);
  set_if_given(CURLOPT_POSTFIELDS, body);
  set_if_given(CURLOPT_USERNAME, settings_.user);
  set_if_given(CURLOPT_PASSWORD, settings_.password);
  set_if_given(CURLOPT_CAINFO,
               settings_.authorities.empty() ? trusted_certificates() : settings_.authorities);
  set_if_given(CURLOPT_SSLCERT, settings_.certificate);
  set_if_given(CURLOPT_SSLKEY, settings_.private_key);
}

RegistryReply RegistryClient::ask(const std::string& path, const std::string& body) {
  for (auto next_warning = std::chrono::steady_clock::now();; pause()) {
    RegistryReply reply;
    set_options(path, body, reply);
    const CURLcode code = curl_easy_perform(handle_.get());
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    if (code == CURLE_OK && !is_passing_status(reply.status)) {
      return reply;
    }
    const std::string reason =
        code == CURLE_OK ? fmt::format("HTTP {}", reply.status) : curl_easy_strerror(code);
    if (code != CURLE_OK && !is_passing_failure(code)) {
      throw Error(ErrorKind::Io, fmt::format("cannot use {}: {}", title(), reason), {},
                  code == CURLE_PEER_FAILED_VERIFICATION
                      ? "name the file of its certificate authority with registry.ca"
                      : "");
    }
    if (const auto now = std::chrono::steady_clock::now(); now >= next_warning) {
      next_warning = now + kTimeBetweenWarnings;
      host_.warn(fmt::format("waiting for {}: {}", title(), reason));
    }
  }
}

void RegistryClient::pause() const {
  std::this_thread::sleep_for(kRegistryPause);
  if (host_.wants_stop()) {
    throw StoppedWaiting(title());
  }
}

}  // namespace tenon::io::avro
