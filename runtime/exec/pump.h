#pragma once

#include <optional>
#include <span>

#include "runtime/exec/window.h"

namespace tenon::runtime {

/// Moves the rows of a task through some pipelines on one thread, window by window.
///
/// That a row traps, is late or must wait shows only after it and later rows have done some work.
/// Its window is then undone and run again up to that row. One that holds too much is undone too,
/// and run again in narrower ones.
class Pump {
 public:
  Pump(std::span<const Pipeline> pipelines, const TableSet& tables, const Options& options);

  void start(Task task);
  bool at_end() const { return position_ == task_.end; }
  /// Whether the last piece ended within the output of a row. The tables must then stay as they
  /// are.
  bool is_mid_row() const { return window_.state() != Window::State::Closed; }
  /// Whether it holds nothing of its task, and can take another.
  bool is_clean() const { return !is_mid_row() && !has_failed_; }

  /// Goes on until a piece is full, or the task ends or stops. What is thrown meanwhile comes as
  /// the piece's stop, after the rows that were committed.
  Piece pull() { return pull_until(task_.end); }
  /// The same, but it begins no other row than the one that it is in.
  Piece pull_row() { return pull_until(position_); }
  /// See SinkLane::combine.
  void combine() { window_.combine(); }

 private:
  Piece pull_until(size_t end);
  template <typename Work>
  void guarded(Piece& piece, const Work& work);
  void fill(Piece& piece, size_t end);
  bool is_full(const Piece& piece) const;
  /// Deals with the row at `position_` if it is known to be bad, and says whether it was.
  bool pass_bad_row(Piece& piece);
  bool open_window(Piece& piece);
  Window::Outcome run_window();
  void commit(Piece& piece);
  void retreat(Piece& piece);
  void make_room();
  void rehearse();
  void fail(Piece& piece, Status status);

  const Thresholds& thresholds_;
  Window window_;
  Task task_;
  size_t position_ = 0;
  size_t next_skipped_ = 0;
  /// It shrinks after an undo, so that many bad rows do not cost a full window each.
  size_t widest_window_;
  /// The stop that undid a window, until its row is reached.
  std::optional<Stop> ahead_;
  bool has_failed_ = false;
};

}  // namespace tenon::runtime
