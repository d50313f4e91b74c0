#pragma once

#include <functional>
#include <memory>

#include "connectors/filesystems/local/outlet.h"
#include "connectors/rocksdb/stores.h"
#include "driver/query.h"
#include "job/inputs/inputs.h"

namespace tenon::job {

/// A spec whose script is bound to its inputs: what the parts of a job share.
class BoundJob {
 public:
  /// The spec and the supervisor must outlive it.
  BoundJob(const JobSpec& job_spec, Supervisor& job_supervisor,
           const std::function<Environment(Inputs&)>& environment = &Inputs::environment);
  BoundJob(const BoundJob&) = delete;
  BoundJob& operator=(const BoundJob&) = delete;

  /// The threads, the stores, and the budget that the readers and writers have too.
  runtime::Options engine_options() const;
  /// Stores that take snapshots: in a lasting `folder`, or without one in a temporary one.
  io::Stores open_snapshot_stores(const std::string& folder = {}) const;
  /// Gives all that is opened from now on a new budget, as a new process would have.
  void start_budget();

  const JobSpec& spec;
  Supervisor& supervisor;
  Inputs inputs;
  const driver::Query query;
  /// Of the logs and the metrics, which one thread writes.
  io::Patience patience;

 private:
  size_t store_memory() const;

  std::shared_ptr<Budget> budget_;
  Reservation store_memory_;
  io::Stores stores_;
};

}  // namespace tenon::job
