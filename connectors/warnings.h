#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tenon::io {

using Warn = std::function<void(std::string_view message)>;

/// The warnings of one input. Any thread may add to them, and the thread that polls passes them on.
class Warnings {
 public:
  /// Says `message()` once for each `subject`, and only for the first few subjects of a `kind`.
  void add(std::string_view kind, std::string_view subject,
           const std::function<std::string()>& message);
  /// For what is never left out, such as a loss of rows.
  void add(std::string message);

  void pass_on(const Warn& warn);

 private:
  std::mutex mutex_;
  std::map<std::string, std::set<std::string, std::less<>>, std::less<>> subjects_;
  std::vector<std::string> waiting_;
  std::atomic<bool> has_waiting_ = false;
};

}  // namespace tenon::io
