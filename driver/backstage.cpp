#include "driver/backstage.h"

namespace tenon::driver {

Backstage::Backstage(Query compiled, runtime::Options run_options)
    : query(std::move(compiled)),
      options(std::move(run_options)),
      operations_(query.stages().all.size()) {
  for (const plan::Stage& stage : query.stages().all) {
    metrics_.push_back({stage.relation ? query.bound().relations[*stage.relation].name : "result"});
  }
}

Backstage::Tables Backstage::tables() const {
  const std::scoped_lock guard(mutex_);
  return tables_;
}

void Backstage::set_tables(Tables tables) {
  // The old ones go after the lock, as letting go of a table runs the host's code.
  const std::scoped_lock guard(mutex_);
  std::swap(tables_, tables);
}

std::shared_ptr<const runtime::OperationCode> Backstage::operation(size_t stage) {
  const std::scoped_lock guard(mutex_);
  if (operations_[stage] == nullptr) {
    operations_[stage] = codegen::compile_operation(query.bound(), query.stages().all[stage],
                                                    {options.thresholds.quick_rows});
  }
  return operations_[stage];
}

void Backstage::note(size_t stage, const std::function<void(StageMetrics&)>& change) {
  const std::scoped_lock guard(mutex_);
  change(metrics_[stage]);
}

std::vector<StageMetrics> Backstage::metrics() const {
  const std::scoped_lock guard(mutex_);
  return metrics_;
}

}  // namespace tenon::driver
