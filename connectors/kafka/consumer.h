#pragma once

#include <memory>
#include <string>

#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"
#include "connectors/kafka/assignment.h"
#include "connectors/kafka/start.h"
#include "connectors/kafka/wake.h"
#include "connectors/portion.h"

namespace tenon::io::kafka {

/// Fetches the committed messages of a topic, and keeps track of where it stands.
class Consumer {
 public:
  /// Waits for a broker, and notes where the history ends. `group` may be empty.
  Consumer(const Endpoint& endpoint, std::string group, const ReadRequest& request,
           MessageDecoder& decoder, const Account& account);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  /// Follows the group and the topic's growth, and replaces a client that has stalled. `unjoined`
  /// is as for Assignment::tend.
  void tend(const Position* unjoined, int64_t now);
  /// Adds a batch of messages. Returns false if nothing at all came within the time.
  bool fetch(Messages& messages, int milliseconds);

  Partitions& partitions() { return partitions_; }
  const Partitions& partitions() const { return partitions_; }
  Watch& watch() { return watch_; }
  const Watch& watch() const { return watch_; }
  std::string subject() const { return watch_.client().subject(); }
  /// See Start::reloads.
  bool reloads() const { return start_.reloads; }

  Position position() const;
  void commit(const Position& position) { assignment_->commit(position); }
  int wake_descriptor() const { return wake_.descriptor(); }

 private:
  void start_in_group(const ReadRequest& request);
  void connect();
  void disconnect();
  void take_ends(const Position* unjoined, int64_t now);
  Merge::Next next_event();
  void take_message(const Merge::Next& next, int64_t now, Messages& messages);
  void take_error(rd_kafka_event_t* event);

  std::string group_;
  Role role_;
  bool is_merged_;
  MessageDecoder& decoder_;
  bool reads_former_keys_;
  size_t batch_events_;
  Portion batch_;
  Reservation queue_;
  Wake wake_;
  Watch watch_;
  Partitions partitions_;
  Start start_;
  /// For the partitions of which the group has no offset.
  Position::Marks first_marks_;
  /// Null unless transactions commit the group's offsets.
  std::shared_ptr<GroupLink> link_;
  int64_t complete_at_ = seconds_since_1970();

  std::optional<Client> client_;
  std::optional<Merge> merge_;
  std::unique_ptr<Assignment> assignment_;
  /// It waits until the messages before it have been taken.
  OwnedEvent rebalance_;
  bool has_started_ = false;
  /// The last fetch took all that had arrived.
  bool ran_dry_ = false;
  int64_t next_stall_check_ = 0;
};

}  // namespace tenon::io::kafka
