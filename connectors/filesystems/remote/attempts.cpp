#include "connectors/filesystems/remote/attempts.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "connectors/filesystems/local/outlet.h"
#include "runtime/events/reports.h"

namespace tenon::io {
namespace {

constexpr int kUsualAttempts = 5;
constexpr int kUsualTimeoutSeconds = 30;
constexpr int kLargestSetting = 86'400;
constexpr auto kFirstPause = std::chrono::milliseconds(200);
constexpr int kMostDoublings = 6;
constexpr auto kTimeBetweenLooks = std::chrono::milliseconds(20);

int count_from_environment(const char* variable, int usual) {
  const char* const value = std::getenv(variable);
  if (value == nullptr || *value == '\0') {
    return usual;
  }
  const std::string_view text = value;
  int count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1 ||
      count > kLargestSetting) {
    throw Error(ErrorKind::Usage, fmt::format("{} takes a whole number from 1 to {}, not '{}'",
                                              variable, kLargestSetting, text));
  }
  return count;
}

}  // namespace

std::chrono::seconds remote_timeout() {
  return std::chrono::seconds(count_from_environment("TENON_REMOTE_TIMEOUT", kUsualTimeoutSeconds));
}

std::string trusted_certificates() {
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const char* const file = std::getenv(variable); file != nullptr && *file != '\0') {
      return file;
    }
  }
  return {};
}

bool is_passing_status(long status) {
  return std::ranges::contains(std::array{408, 429, 500, 502, 503, 504}, status);
}

Attempts::Attempts(WantsStop wants_stop)
    : wants_stop_(std::move(wants_stop)),
      most_(count_from_environment("TENON_REMOTE_ATTEMPTS", kUsualAttempts)) {}

bool Attempts::must_stop() {
  if (!stop_seen_at_ && wants_stop_ && wants_stop_()) {
    stop_seen_at_ = Clock::now();
  }
  return stop_seen_at_ && Clock::now() - *stop_seen_at_ >= Patience::kGrace;
}

bool Attempts::retry(bool may_pass, std::chrono::seconds asked) {
  const bool goes_on = may_pass && made_ < most_;
  const Clock::time_point until =
      Clock::now() +
      std::max<Clock::duration>(kFirstPause * (1 << std::min(made_ - 1, kMostDoublings)),
                                std::min(asked, remote_timeout()));
  while (!must_stop()) {
    if (!goes_on || Clock::now() >= until) {
      made_ += goes_on ? 1 : 0;
      return goes_on;
    }
    std::this_thread::sleep_for(kTimeBetweenLooks);
  }
  throw runtime::Cancelled{};
}

std::string Attempts::summary() const {
  return made_ > 1 ? fmt::format(" (tried {} times)", made_) : "";
}

}  // namespace tenon::io
