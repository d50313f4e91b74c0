#pragma once

#include "connectors/kafka/transactions.h"
#include "job/checkpoint/checkpoint_store.h"

/// Under `guarantee=exactly-once` a checkpoint counts only once Kafka has committed its stamp.
namespace tenon::job {

/// Fences earlier instances, and leaves the store with the checkpoint that Kafka has committed.
/// Null for a job that does not ask for exactly once. Throws error[checkpoint] if the store lacks
/// it.
std::shared_ptr<io::kafka::Transactions> settle_with_kafka(BoundJob& job,
                                                           const CheckpointStore& store);

io::kafka::Stamp stamp_after(io::kafka::Stamp stamp);

}  // namespace tenon::job
