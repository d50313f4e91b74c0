#pragma once

#include <memory>
#include <optional>

#include "connectors/kafka/client.h"
#include "connectors/kafka/partitions.h"
#include "connectors/kafka/topic_facts.h"

namespace tenon::io::kafka {

/// Decides which partitions a source reads and from where, and keeps its Partitions in step. Every
/// `tend` comes at a time when the engine has taken all that was read.
class Assignment {
 public:
  virtual ~Assignment() = default;

  /// Begins to fetch.
  virtual void start() = 0;
  /// Does what is due. `rebalance` is an event of that kind, or null.
  virtual void tend(OwnedEvent /*rebalance*/, int64_t /*now*/) {}
  /// The topic has this many partitions now.
  virtual void grow_to(size_t /*partitions*/) {}
  /// See Source::commit.
  virtual void commit(const Position& /*position*/) {}
  /// Stops fetching, whatever has been taken. `rebalance` is as for `tend`.
  virtual void leave(OwnedEvent rebalance) = 0;
};

/// What an assignment works on. All of it must outlive the assignment.
struct Topic {
  Client& client;
  const TopicFacts& facts;
  Partitions& partitions;
};

/// Every partition, from `resumed` if there is one. It finds the end of the history at once.
std::unique_ptr<Assignment> assign_all(Topic topic, const std::optional<Position>& resumed,
                                       bool skip_history);

/// The share that the client's consumer group gives it, from the group's offsets.
std::unique_ptr<Assignment> assign_by_group(Topic topic, bool skip_history);

}  // namespace tenon::io::kafka
