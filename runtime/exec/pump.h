#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/exec/output_writer.h"

namespace tenon::runtime {

/// A row that gives no output, although the query would not drop it.
struct SetAside {
  size_t row = 0;
  std::string reason;
  bool late = false;
};

/// Rows of a batch to be joined.
struct Task {
  const Batch* batch = nullptr;
  size_t begin = 0;
  size_t end = 0;
  Limits* limits = nullptr;
  /// Late and invalid rows, in order.
  std::vector<SetAside> skipped;
  /// A row that traps or is invalid is set aside instead of stopping the task.
  bool rejects = false;
  /// The tables may change between pulls, and a row may have to wait or be late.
  bool on_streams = false;
};

/// What one pull did.
struct Piece {
  Batch output;
  /// The rows before this one are done.
  size_t reached = 0;
  std::vector<SetAside> set_aside;
  std::vector<Miss> misses;
  std::vector<ProbeCounters> counters;
  /// What stands in the way of row `reached`.
  std::optional<Stop> stop;
};

/// Joins the rows of a task on one thread, window by window.
///
/// A row that is rejected, is late or must wait may be found out only after it and later rows have
/// been counted, and it has given some output. Where that can happen, a window is all or nothing:
/// it is undone, and run again up to that row.
class Prober {
 public:
  Prober(const RouteCode& code, const TableSet& tables, const Options& options);

  void start(Task task);
  bool at_end() const { return position_ == task_.end; }
  /// Goes on until a batch of output is full, or the task ends or stops.
  Piece pull();

  Executor& executor() { return executor_; }

 private:
  bool open_window(Piece& piece);
  void close_window(Piece& piece);
  void undo_window();
  bool may_pause();

  Executor executor_;
  OutputWriter writer_;
  bool diagnoses_;
  const Thresholds& thresholds_;

  Task task_;
  bool whole_windows_ = false;
  size_t position_ = 0;
  size_t next_skipped_ = 0;
  /// Zero between windows.
  uint32_t window_rows_ = 0;
  /// Shrinks after a window is undone, so that many bad rows do not cost a full window each.
  uint32_t widest_window_;
  size_t output_before_window_ = 0;
  /// Some of this window's output is gone.
  bool released_ = false;
  /// The stop that undid a window, until its row is reached.
  std::optional<Stop> ahead_;
};

}  // namespace tenon::runtime
