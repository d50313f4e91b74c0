#pragma once

#include <memory>
#include <string>

#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"
#include "connectors/kafka/assignment.h"
#include "connectors/portion.h"

namespace tenon::io::kafka {

/// Fetches the committed messages of a topic, and keeps track of where it stands.
class Consumer {
 public:
  /// Waits for a broker, and notes where the history ends. `group` may be empty.
  Consumer(const Endpoint& endpoint, const std::string& group, const ReadRequest& request,
           const Account& account);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  /// Follows the group and the topic's growth. The engine must have taken all that was fetched.
  void tend(int64_t now);
  /// Adds a batch of messages. Returns false if nothing at all came within the time.
  bool fetch(Messages& messages, int milliseconds);

  Partitions& partitions() { return partitions_; }
  const Partitions& partitions() const { return partitions_; }
  const Client& client() const { return client_; }
  size_t partitions_of_topic() const { return facts_.partitions; }

  Position position() const { return {client_.endpoint().topic, facts_.id, partitions_.marks()}; }
  void commit(const Position& position) { assignment_->commit(position); }
  int wake_descriptor() const { return wake_; }

 private:
  std::optional<Position> resumed_position(const ReadRequest& request) const;
  void take_message(const rd_kafka_message_t& message, int64_t now, Messages& messages);
  void take_end(int32_t partition, int64_t offset);
  void take_error(rd_kafka_event_t* event);
  void take_description(rd_kafka_event_t* event);

  size_t batch_events_;
  Portion batch_;
  Reservation queue_;
  Client client_;
  TopicFacts facts_;
  Partitions partitions_;
  std::unique_ptr<Assignment> assignment_;
  /// It waits until the messages before it have been taken.
  OwnedEvent rebalance_;
  bool history_only_;
  bool has_started_ = false;
  int wake_ = -1;
  /// When to ask about the topic again; never while a question is open.
  int64_t next_look_ = 0;
};

}  // namespace tenon::io::kafka
