#include "job/inputs/bound_job.h"

#include <algorithm>

#include <fmt/format.h>

#include "connectors/filesystems/local/spill_file.h"

namespace tenon::job {
namespace {

driver::Query bind_query(const JobSpec& spec, const Inputs& inputs,
                         const Environment& environment) {
  try {
    return driver::Query(spec.script.sql, environment);
  } catch (const Error& error) {
    const std::optional<std::string> column =
        inputs.earlier_run().hidden_column_in(error.message());
    if (error.kind() != ErrorKind::Binder || !column) {
      throw;
    }
    throw Error(
        ErrorKind::Binder, error.message(), error.span(),
        fmt::format("\"{}\" is newer than the checkpoint, and is seen with --accept-changes",
                    *column));
  }
}

}  // namespace

BoundJob::BoundJob(const JobSpec& job_spec, Supervisor& job_supervisor,
                   const std::function<Environment(Inputs&)>& environment)
    : spec(job_spec),
      supervisor(job_supervisor),
      inputs(spec, supervisor),
      query(bind_query(spec, inputs, environment(inputs))),
      patience([this] { return supervisor.wants_stop(); }) {
  start_budget();
  stores_ = io::open_stores({.folder = spec.state_folder, .memory_bytes = store_memory()});
  inputs.check_use(query);
}

runtime::Options BoundJob::engine_options() const {
  return {.threads = spec.threads,
          .budget = budget_,
          .open_spill_file = io::open_spill_file,
          .stream_store = stores_.streams,
          .table_store = stores_.tables};
}

io::Stores BoundJob::open_snapshot_stores(const std::string& folder) const {
  return io::open_stores({.folder = folder.empty() ? spec.state_folder : folder,
                          .is_lasting = !folder.empty(),
                          .takes_snapshots = true,
                          .memory_bytes = store_memory()});
}

/// A store that only takes checkpoints is never probed, and needs no cache to speak of.
size_t BoundJob::store_memory() const {
  constexpr uint64_t kMostBytes = uint64_t{1} << 30;
  return query.sides_on_disk() == 0 ? 0 : std::min(budget_->limit() / 4, kMostBytes);
}

void BoundJob::start_budget() {
  budget_ = query.new_budget();
  store_memory_ = Reservation({budget_, Budget::Use::State, "the store's cache"}, store_memory());
  inputs.set_budget(budget_);
}

}  // namespace tenon::job
