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

bool are_different_topics(const std::string& id, const std::string& other);

/// What becomes of a topic that does not exist.
enum class Absence : uint8_t { Refused, Awaited };

TopicFacts describe_topic(Client& client, Absence absence);

struct Description {
  std::optional<TopicFacts> facts;
  bool is_absent = false;
};

/// The two halves of one attempt at the same. The answer arrives on `queue`.
void ask_for_description(const Client& client, rd_kafka_queue_t* queue);
Description read_description(Client& client, rd_kafka_event_t* answer);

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

/// The two halves of one attempt at the same.
void ask_for_offsets(const Client& client, size_t partitions, Edge edge, rd_kafka_queue_t* queue);
std::optional<std::vector<int64_t>> read_offsets(Client& client, size_t partitions,
                                                 rd_kafka_event_t* answer);

/// For each partition, the first offset whose timestamp is not before `milliseconds` since 1970, or
/// else its stable end.
std::vector<int64_t> offsets_at_time(Client& client, size_t partitions, int64_t milliseconds);

struct GroupOffset {
  int64_t offset = 0;
  std::string note;
};

/// What `group` has committed for partition 0. If `is_final`, it waits for open transactions.
/// The client must have a `group.id`: librdkafka crashes in any other if the coordinator has moved.
std::optional<GroupOffset> group_offset(Client& client, const std::string& group, bool is_final);

/// The `delete.retention.ms` of a compacted topic. Nothing for another; nor, with a warning, if the
/// brokers will not say.
std::optional<int64_t> tombstone_milliseconds(Client& client);

}  // namespace tenon::io::kafka
