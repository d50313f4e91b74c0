#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "connectors/kafka/settings.h"
#include "connectors/kafka/transactions.h"

namespace tenon::io::kafka {

/// A record as it was read, and what there is to say of it.
struct LogEntry {
  std::string value;
  std::vector<std::pair<const char*, std::string>> headers;
};

/// The topic of `--rejects` or `--misses`.
class TopicLog {
 public:
  /// `option` names it. With `transactions`, which may be null, its messages are part of those.
  TopicLog(std::string_view url, const std::string& option, Transactions* transactions,
           const Host& host);

  void append(const LogEntry& entry);
  /// Throws if a message has been refused.
  void flush();
  /// Waits until all are acknowledged.
  void sync();

 private:
  Endpoint endpoint_;
  std::shared_ptr<Channel> channel_;
};

/// Checks the URL of such a topic against that of the output, which may be no URL, and gives it as
/// `Input::files` gives a topic.
std::string log_url(std::string_view url, const std::string& option, std::string_view output);

}  // namespace tenon::io::kafka
