#include "driver/operation.h"

#include "driver/engine_spec.h"
#include "runtime/exec/stopwatch.h"
#include "runtime/summary/windower.h"

namespace tenon::driver {
namespace {

/// As in an Account.
std::string purpose_of(const plan::Stage& stage) {
  return std::holds_alternative<plan::Grouping>(stage.operation) ? "grouping rows" : "sorting rows";
}

}  // namespace

Operation::Operation(Backstage& backstage, size_t stage)
    : backstage_(backstage),
      stage_(stage),
      code_(backstage.operation(stage)),
      // Open windows must be in memory to be in a checkpoint.
      workspace_(backstage.options, purpose_of(backstage.query.stages().all[stage]),
                 !grid_of(backstage.query.stages().all[stage])) {
  const plan::Stage& planned = backstage.query.stages().all[stage];
  const auto* group = std::get_if<runtime::GroupCode>(&code_->operation);
  if (const std::optional<runtime::WindowGrid> grid = grid_of(planned)) {
    const size_t start = planned.passed[std::get<plan::Grouping>(planned.operation).time->key];
    auto windows = std::make_unique<runtime::TimeWindows>(*group, workspace_, start, *grid);
    windows_ = windows.get();
    collector_ = std::move(windows);
  } else if (group != nullptr) {
    collector_ = std::make_unique<runtime::Grouper>(*group, workspace_);
  } else if (const auto* sort = std::get_if<runtime::SortCode>(&code_->operation)) {
    collector_ = std::make_unique<runtime::Sorter>(*sort, workspace_);
  } else if (const auto* window = std::get_if<runtime::WindowCode>(&code_->operation)) {
    collector_ = std::make_unique<runtime::Windower>(*window, workspace_);
  }
}

void Operation::take(const Batch& rows) {
  metrics_.rows_in += rows.rows;
  if (collector_ == nullptr) {
    passing_.push_back(runtime::with_columns(rows, backstage_.query.stages().all[stage_].passed));
    return;
  }
  const AccountScope scope(workspace_.work_account());
  const runtime::Stopwatch stopwatch(backstage_.options.profile, metrics_.nanos);
  collector_->take(rows);
}

std::optional<Batch> Operation::next() {
  std::optional<Batch> rows;
  if (collector_ != nullptr) {
    const AccountScope scope(workspace_.work_account());
    const runtime::Stopwatch stopwatch(backstage_.options.profile, metrics_.nanos);
    rows = collector_->next();
  } else if (!passing_.empty()) {
    rows = std::move(passing_.front());
    passing_.pop_front();
  }
  metrics_.rows_out += rows ? rows->rows : 0;
  report();
  return rows;
}

void Operation::report() {
  if (backstage_.options.profile) {
    backstage_.note(stage_, [&](StageMetrics& all) {
      all = {all.name,          all.joins,      metrics_.rows_in,
             metrics_.rows_out, metrics_.nanos, workspace_.spilled_bytes};
    });
  }
}

}  // namespace tenon::driver
