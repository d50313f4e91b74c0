#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/topic_facts.h"

namespace tenon::io::kafka {

/// Keeps asking the brokers how many partitions a topic has, and where they end.
///
/// It has a client of its own. A broker answers a connection's requests in order, so on the
/// consumer's they would wait behind a fetch; and it can tell that the consumer has stalled.
class Watch {
 public:
  /// Waits for a broker. Each answer makes `wake` readable. Call `tend` then, and by the clock.
  Watch(const Endpoint& endpoint, const Host& host, Absence absence, int wake);

  Client& client() { return *client_; }
  const Client& client() const { return *client_; }
  const TopicFacts& facts() const { return facts_; }

  /// Takes answers, and asks what is due. Returns whether `ends` is new.
  bool tend(int64_t now);
  /// For each partition, the offset below which all is committed or aborted.
  const std::vector<int64_t>& ends() const { return ends_; }
  /// When they were asked for, in seconds since 1970.
  int64_t ends_time() const { return ends_time_; }

  void look();
  /// The ends at some moment after the last `look`, once they are known.
  const std::optional<std::vector<int64_t>>& looked_ends() const { return looked_ends_; }

 private:
  struct Question {
    size_t partitions = 0;
    int64_t time = 0;
    bool serves_look = false;
  };

  void connect(const Endpoint& endpoint, const Host& host);
  void ask(int64_t now);
  bool take_ends(rd_kafka_event_t* answer, int64_t now);
  void take_description(rd_kafka_event_t* answer, int64_t now);

  int wake_;
  std::optional<Client> client_;
  TopicFacts facts_;
  std::vector<int64_t> ends_;
  int64_t ends_time_ = 0;
  std::optional<std::vector<int64_t>> looked_ends_ = std::vector<int64_t>();
  std::optional<Question> question_;
  int64_t next_question_ = 0;
  /// Never while it waits for one.
  int64_t next_description_ = 0;
  int failures_ = 0;
  int absences_ = 0;
  bool knows_brokers_ = false;
};

}  // namespace tenon::io::kafka
