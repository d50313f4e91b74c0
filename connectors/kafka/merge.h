#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/formats/messages/messages.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/partitions.h"

namespace tenon::io::kafka {

/// Gives the messages of all partitions in the order in which they were made: by their rank, or
/// else by their timestamp. A key moves to another partition when partitions are added, and its
/// newest message must still come last.
class Merge {
 public:
  /// If it `stops_at_history`, later messages wait until the history is extended to them.
  Merge(const Client& client, Partitions& partitions, MessageDecoder& decoder,
        bool stops_at_history, int wake);

  /// For the next partition to fetch into. They come in the order of their numbers.
  rd_kafka_queue_t* add_queue();

  struct Next {
    /// Null while a partition is known to hold a message that has not arrived.
    OwnedEvent event;
    /// Null for an event of another kind.
    const rd_kafka_message_t* message = nullptr;
    /// A later message of its key has come from another partition.
    bool is_outdated = false;
  };
  Next next();

 private:
  struct Lane {
    int32_t partition = 0;
    OwnedQueue queue;
    Next head;
    /// Of the head, or of the last message if there is none.
    std::string key;
    std::optional<Rank> rank;
    int64_t timestamp = 0;
  };

  struct Version {
    Rank rank;
    int32_t partition;
  };

  void take_head(Lane& lane, OwnedEvent event);
  bool is_outdated(const Lane& lane);

  const Client& client_;
  Partitions& partitions_;
  MessageDecoder& decoder_;
  bool stops_at_history_;
  int wake_;
  std::vector<Lane> lanes_;
  /// The keys that came last, and those before them. Order alone cannot settle a message that is
  /// still on its way to a broker.
  std::array<std::unordered_map<std::string, Version>, 2> recent_;
  size_t recent_bytes_ = 0;
};

}  // namespace tenon::io::kafka
