#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/kafka/client.h"

/// What brokers say about a topic. Those that return an answer wait for as long as the brokers are
/// away, and must be called before the client consumes.
namespace tenon::io::kafka {

struct TopicFacts {
  /// All zeros from a broker older than Kafka 2.8.
  std::string id;
  size_t partitions = 0;
};

/// Throws if the topic does not exist.
TopicFacts describe_topic(Client& client);

/// The two halves of one attempt at the same. The answer arrives on `queue`.
void ask_for_description(const Client& client, rd_kafka_queue_t* queue);
std::optional<TopicFacts> read_description(Client& client, rd_kafka_event_t* answer);

enum class Edge {
  /// The oldest offset that has not been deleted.
  Start,
  /// The first offset of the oldest open transaction, or else the end.
  Stable,
  /// The offset of the next record, whatever transactions are open.
  End,
};

/// One offset for each partition.
std::vector<int64_t> list_offsets(Client& client, size_t partitions, Edge edge);

}  // namespace tenon::io::kafka
