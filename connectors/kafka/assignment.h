#pragma once

#include <memory>

#include "connectors/kafka/client.h"
#include "connectors/kafka/group_link.h"
#include "connectors/kafka/merge.h"
#include "connectors/kafka/partitions.h"

namespace tenon::io::kafka {

/// Decides which partitions a source reads and from where, and keeps its Partitions in step.
class Assignment {
 public:
  virtual ~Assignment() = default;

  /// Begins to fetch.
  virtual void start() = 0;
  /// Does what is due. `rebalance` is an event of that kind, or null. `unjoined` is the place
  /// before the rows that were read and are not joined yet, or null if there are none.
  virtual void tend(OwnedEvent /*rebalance*/, const Position* /*unjoined*/, int64_t /*now*/) {}
  /// Whether nothing may be fetched until a later `tend`.
  virtual bool is_rebalancing() const { return false; }
  /// The topic has this many partitions now.
  virtual void grow_to(size_t /*partitions*/) {}
  /// See Source::commit.
  virtual void commit(const Position& /*position*/) {}
  /// Stops fetching, whatever has been taken. `rebalance` is as for `tend`.
  virtual void leave(OwnedEvent rebalance) = 0;
};

// The arguments of these must outlive the assignment.

/// All of `partitions`, each from where it stands, into `merge` or else the client's queue.
std::unique_ptr<Assignment> assign_all(Client& client, Partitions& partitions, Merge* merge);

/// The share that the client's consumer group gives it, from the group's offsets. A partition of
/// which the group has none begins at its mark in `otherwise`, or else at its oldest message.
/// With a `link` it commits nothing itself, and throws TransactionLost if it loses its partitions.
std::unique_ptr<Assignment> assign_by_group(Client& client, Partitions& partitions,
                                            const Position::Marks& otherwise, GroupLink* link);

}  // namespace tenon::io::kafka
