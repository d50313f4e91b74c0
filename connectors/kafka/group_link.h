#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "connectors/kafka/client.h"
#include "connectors/kafka/position.h"

namespace tenon::io::kafka {

using OwnedMembership = std::unique_ptr<rd_kafka_consumer_group_metadata_t,
                                        Destroy<rd_kafka_consumer_group_metadata_destroy>>;

/// Offsets for a transaction, with the proof that their partitions are this member's.
struct GroupOffsets {
  OwnedList offsets;
  OwnedMembership membership;
};

/// Ties the member of a group to the transactions that commit its offsets.
struct GroupLink {
  /// In ReadRequest::commons.
  static constexpr const char* kKey = "kafka transactions";

  /// Set while there is a member. The offsets are null if it has none.
  std::function<GroupOffsets(const Position::Marks&)> offsets_at;
  bool has_had_member = false;

  /// Transactions are counted from 1.
  uint64_t awaited = 0;
  uint64_t sealed = 0;
  std::atomic<uint64_t> committed = 0;

  /// Returns the transaction that will hold all rows so far.
  uint64_t ask_for_commit() {
    awaited = sealed + 1;
    return awaited;
  }
};

}  // namespace tenon::io::kafka
