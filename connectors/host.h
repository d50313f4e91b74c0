#pragma once

#include <functional>
#include <string_view>

namespace tenon::io {

/// What a connector that may wait for a network needs from the program that runs it.
struct Host {
  std::function<void(std::string_view message)> warn = [](std::string_view /*message*/) {};
  /// Whether the user has asked the program to stop.
  std::function<bool()> wants_stop = [] { return false; };
  /// Returns once all output so far is safe. Empty if the run keeps no output, and so must not
  /// take rows from others.
  std::function<void()> secure_output;
};

}  // namespace tenon::io
