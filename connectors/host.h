#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/budget.h"
#include "common/error.h"
#include "common/thresholds.h"

namespace tenon::io {

/// The user has asked for a stop while a connector was waiting for a server.
class StoppedWaiting : public Error {
 public:
  explicit StoppedWaiting(const std::string& server)
      : Error(ErrorKind::Io, "stopped while waiting for " + server) {}
};

/// What a connector needs from the program that runs it.
struct Host {
  std::function<void(std::string_view message)> warn = [](std::string_view /*message*/) {};
  /// Whether the user has asked the program to stop.
  std::function<bool()> wants_stop = [] { return false; };
  /// Returns once all output so far is safe. Empty if the run keeps no output, and so must not
  /// take rows from others.
  std::function<void()> secure_output;
  /// The microseconds to leave between two calls of it, where each call ends the output's files.
  int64_t securing_gap = 0;
  Thresholds thresholds = Thresholds::from_environment();
  /// The query's. Null before there is a query.
  std::shared_ptr<Budget> budget;
  /// The query's output is JSON.
  bool writes_json = false;
};

}  // namespace tenon::io
