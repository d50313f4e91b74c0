#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

/// What all requests over a network have in common.
namespace tenon::io {

using WantsStop = std::function<bool()>;

/// How long a server may take to accept a connection, or send nothing: `TENON_REMOTE_TIMEOUT`.
std::chrono::seconds remote_timeout();

/// The file of trusted certificates, or "" for libcurl's own, which lies where libcurl was built.
std::string trusted_certificates();

/// Whether an HTTP status says that the same request may succeed later.
bool is_passing_status(long status);

/// The tries of one request: at most `TENON_REMOTE_ATTEMPTS`, with pauses that double.
class Attempts {
 public:
  explicit Attempts(WantsStop wants_stop);

  /// Whether to break the request off. A stop leaves it a moment to finish, so that a job whose
  /// server answers still ends in order.
  bool must_stop();
  /// Call after a failure. Waits, at least as long as the server `asked`, and says whether to try
  /// again. Throws runtime::Cancelled once it `must_stop`.
  bool retry(bool may_pass, std::chrono::seconds asked = {});
  /// For the end of an error: ` (tried 5 times)`, or nothing after one try.
  std::string summary() const;

 private:
  using Clock = std::chrono::steady_clock;

  WantsStop wants_stop_;
  int most_;
  int made_ = 1;
  std::optional<Clock::time_point> stop_seen_at_;
};

}  // namespace tenon::io
