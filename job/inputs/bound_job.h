#pragma once

#include <functional>
#include <memory>

#include "connectors/filesystems/local/outlet.h"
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

  /// The threads, and the budget that the readers and writers have too.
  runtime::Options engine_options() const;
  /// Gives all that is opened from now on a new budget, as a new process would have.
  void start_budget();

  const JobSpec& spec;
  Supervisor& supervisor;
  Inputs inputs;
  const driver::Query query;
  /// Of the logs and the metrics, which one thread writes.
  io::Patience patience;

 private:
  std::shared_ptr<Budget> budget_;
};

}  // namespace tenon::job
