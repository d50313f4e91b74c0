#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "job/inputs/bound_job.h"
#include "job/status/board.h"
#include "runtime/engine.h"
#include "runtime/scheduler/scheduler.h"

namespace tenon::job {

/// Shows how a run is going: the board, the `--metrics` file, and the supervisor's progress.
class Monitor {
 public:
  /// The arguments must outlive the monitor.
  Monitor(BoundJob& job, Board& board, const runtime::Engine& engine,
          std::span<runtime::Source* const> sources,
          std::function<std::vector<TableStatus>()> tables = nullptr)
      : job_(job), board_(board), engine_(engine), sources_(sources), tables_(std::move(tables)) {}

  /// Does what is due, and returns the time at which something is due next.
  int64_t tick(int64_t now);
  void write_metrics() const;
  /// Between events: tells the board what the driving rows are held for.
  void show_wait(const runtime::Scheduler& scheduler) const;
  void show_gate() const;

 private:
  void report_progress() const;

  BoundJob& job_;
  Board& board_;
  const runtime::Engine& engine_;
  std::span<runtime::Source* const> sources_;
  std::function<std::vector<TableStatus>()> tables_;
  int64_t next_metrics_ = 0;
  int64_t next_progress_ = kProgressDelay;
};

}  // namespace tenon::job
