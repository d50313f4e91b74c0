#pragma once

#include <chrono>
#include <string>

#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"

namespace tenon::io {

/// Keeps a history from ending while its feed is still taking a snapshot of the table.
class SnapshotWait {
 public:
  /// `subject` names the feed in warnings.
  SnapshotWait(const MessageDecoder& decoder, const ReadRequest& request, std::string subject);

  /// Whether the user has asked for it, so that it applies even where there is no history.
  bool is_demanded() const;
  /// Ask once all has been read that the feed held at the start, and then until it says no.
  bool holds_history();
  /// What it waits for; empty if it does not.
  std::string describe() const;
  /// The feed has no more messages.
  void note_end() const;

 private:
  using Clock = std::chrono::steady_clock;

  bool must_wait(const Snapshot& snapshot);
  void warn_of_emptiness() const;

  const MessageDecoder& decoder_;
  std::string subject_;
  Warn warn_;
  bool applies_;
  /// The rows of a snapshot that is not seen again are in the checkpoint.
  bool is_resumed_;
  bool is_waiting_ = false;
  uint64_t rows_ = 0;
  Clock::time_point last_row_at_;
};

}  // namespace tenon::io
