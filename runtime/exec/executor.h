#pragma once

#include <deque>
#include <optional>

#include "runtime/exec/stage.h"

namespace tenon::runtime {

/// Runs a window of rows through the steps of one pipeline, depth first.
class Executor {
 public:
  Executor(const PipelineCode& code, const TableSet& tables, const Options& options,
           Ledger& ledger);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// `limits` may be null if there is no Limit step.
  void start(const Batch& batch, size_t begin, uint32_t count, Limits* limits, size_t string_limit);
  void await_matches_of(std::span<const size_t> sides) { context_.awaited_sides = sides; }
  /// The next frame that has passed every step, or null when the window is done or has stopped.
  /// The caller drops the tuples that it has taken, and gets the frame again while some are left.
  /// An empty one comes whenever the ledger has more misses, so that the caller can bound them.
  Frame* next();

  /// Its row is one of the window.
  std::optional<Stop>& stop() { return stop_; }
  const KernelInputs& inputs() const { return context_.inputs; }

 private:
  ColumnViews columns_;
  StageContext context_;
  std::deque<Stage> stages_;

  Frame window_;
  Frame no_tuples_;
  /// The frame that comes after the stages that have one in hand, of which there are `depth_`.
  Frame* frame_ = nullptr;
  size_t depth_ = 0;
  std::optional<Stop> stop_;
};

}  // namespace tenon::runtime
