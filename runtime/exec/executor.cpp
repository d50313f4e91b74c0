#include "runtime/exec/executor.h"

#include <algorithm>

namespace tenon::runtime {

Executor::Executor(const PipelineCode& code, const TableSet& tables, const Options& options,
                   Ledger& ledger)
    : columns_(code), context_{tables, options, ledger, {columns_.data(), tables.views.data()}} {
  context_.items.resize(std::ranges::count(code.steps, StepCode::Kind::Unnest, &StepCode::kind));
  context_.inputs.items = context_.items.data();
  window_.ids.resize(tables.tables.size() + 1 + context_.items.size());
  for (const StepCode& step : code.steps) {
    stages_.emplace_back(step, context_);
  }
}

void Executor::start(const Batch& batch, size_t begin, uint32_t count, Limits* limits,
                     size_t string_limit) {
  columns_.point_at(batch, begin);
  context_.limits = limits;
  context_.inputs.string_limit = string_limit;
  context_.inputs.now = context_.options.wall_clock ? context_.options.wall_clock->now() : 0;
  window_.count = count;
  window_.ids[0] = kInOrder.data();
  frame_ = &window_;
  depth_ = 0;
  stop_.reset();
}

Frame* Executor::next() {
  while (true) {
    if (frame_ != nullptr && frame_->count > 0) {
      if (depth_ == stages_.size()) {
        return frame_;
      }
      stages_[depth_++].begin(*frame_);
    }
    frame_ = nullptr;
    if (depth_ == 0) {
      return nullptr;
    }
    Stage& stage = stages_[depth_ - 1];
    if (stage.is_active()) {
      const size_t misses = context_.ledger.misses.size();
      frame_ = &stage.advance();
      if (context_.ledger.misses.size() > misses) {
        return &no_tuples_;
      }
    } else if (stage.stop()) {
      stop_ = std::move(stage.stop());
      depth_ = 0;
    } else {
      --depth_;
    }
  }
}

}  // namespace tenon::runtime
