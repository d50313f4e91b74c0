#include "job/inputs/bound_job.h"

#include "connectors/filesystems/local/spill_file.h"

namespace tenon::job {

BoundJob::BoundJob(const JobSpec& job_spec, Supervisor& job_supervisor,
                   const std::function<Environment(Inputs&)>& environment)
    : spec(job_spec),
      supervisor(job_supervisor),
      inputs(spec, supervisor),
      query(spec.script.sql, environment(inputs)),
      patience([this] { return supervisor.wants_stop(); }) {
  start_budget();
  inputs.check_use(query);
}

runtime::Options BoundJob::engine_options() const {
  return {.threads = spec.threads, .budget = budget_, .open_spill_file = io::open_spill_file};
}

void BoundJob::start_budget() {
  budget_ = query.new_budget();
  inputs.set_budget(budget_);
}

}  // namespace tenon::job
