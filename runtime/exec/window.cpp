#include "runtime/exec/window.h"

#include <algorithm>

#include "common/invariant.h"
#include "runtime/exec/audit.h"
#include "runtime/exec/cancellation.h"

namespace tenon::runtime {

Window::Branch::Branch(const Pipeline& pipeline, const TableSet& tables, const Options& options,
                       Ledger& ledger)
    : pipeline(pipeline),
      executor(pipeline.code, tables, options, ledger),
      lane(pipeline.sink.new_lane()) {}

Window::Window(std::span<const Pipeline> pipelines, const TableSet& tables, const Options& options)
    : tables_(tables), options_(options) {
  ledger_.counters.resize(tables.tables.size());
  for (const Pipeline& pipeline : pipelines) {
    branches_.emplace_back(pipeline, tables, options, ledger_);
  }
}

void Window::begin(const Task& task) {
  invariant(state_ == State::Closed, "a task begins between windows");
  rows_.task = &task;
  for (Branch& branch : branches_) {
    const Pipeline& pipeline = branch.pipeline;
    Limits* const limits = pipeline.limits != nullptr ? pipeline.limits : task.limits;
    branch.limits = pipeline.code.limits > 0 ? limits : nullptr;
    invariant(pipeline.code.limits == 0 || limits != nullptr, "a LIMIT has its counts");
    branch.executor.await_matches_of(task.awaited_sides);
    branch.lane->begin(task);
  }
}

void Window::open(size_t begin, uint32_t count, State state) {
  invariant(state_ == State::Closed && state != State::Closed, "one window is open at a time");
  invariant(count > 0 && count <= kFrame && begin + count <= rows_.batch().rows,
            "a window lies within its batch");
  invariant(state == State::Open || count == 1, "only one row is rehearsed or released");
  check_cancelled(options_);

  rows_ = {rows_.task, begin, count, state == State::Rehearsing};
  const size_t string_limit = std::min(options_.thresholds.frame_bytes, rows_.task->batch_bytes);
  for (Branch& branch : branches_) {
    branch.takes_part = branch.pipeline.sink.wants_rows();
    branch.executor.start(rows_.batch(), begin, count, branch.limits, string_limit);
    if (branch.limits != nullptr) {
      branch.limits_at_open = *branch.limits;
    }
  }
  std::ranges::fill(ledger_.counters, ProbeCounters{});
  ledger_.marked_source_rows.reset();
  state_ = state;
  running_ = 0;
  reached_limit_ = false;
  settled_misses_ = 0;
}

Window::Outcome Window::run() {
  invariant(state_ != State::Closed, "only an open window runs");
  for (; running_ < branches_.size(); ++running_) {
    Branch& branch = branches_[running_];
    if (const Outcome outcome = branch.takes_part ? run_branch(branch) : Outcome::Done;
        outcome != Outcome::Done) {
      return outcome;
    }
  }
  return Outcome::Done;
}

Window::Outcome Window::run_branch(Branch& branch) {
  Executor& executor = branch.executor;
  while (Frame* frame = executor.next()) {
    // A rehearsal adds nothing to what earlier windows have left in the lane.
    if ((state_ != State::Rehearsing && branch.lane->holds_too_much()) || has_too_many_misses()) {
      return Outcome::Overfull;
    }
    const uint32_t offered = frame->count;
    if (offered == 0) {
      continue;
    }
    if (options_.thresholds.audits) {
      audit_frame(*frame, rows_.count, tables_);
    }
    if (std::optional<Stop> stop = branch.lane->consume(rows_, executor.inputs(), *frame)) {
      return halt(branch, std::move(*stop));
    }
    invariant(frame->count < offered, "a sink takes a tuple or stops");
  }
  return executor.stop() ? halt(branch, std::move(*executor.stop())) : Outcome::Done;
}

Window::Outcome Window::halt(Branch& branch, Stop stop) {
  invariant(stop.row < rows_.count, "a window stops at one of its rows");
  if (stop.status == Status::Limit && stop.row + 1 == rows_.count) {
    branch.limits->reached = reached_limit_ = true;
    return Outcome::Done;
  }
  stop_ = std::move(stop);
  stop_.row += rows_.begin;
  return Outcome::Stopped;
}

/// The misses of one row are reported together, so they can only be thinned out.
bool Window::has_too_many_misses() {
  MissList& misses = ledger_.misses;
  if (misses.size() <= options_.thresholds.notes + rows_.count &&
      misses.bytes() <= rows_.task->batch_bytes) [[likely]] {
    return false;
  }
  if (state_ == State::Rehearsing) {
    misses.clear();
  } else if (rows_.count == 1 && misses.size() > 2 * settled_misses_) {
    misses.settle();
    settled_misses_ = misses.size();
  }
  return rows_.count > 1;
}

void Window::release() {
  invariant(state_ == State::Open && rows_.count == 1, "only one row is released");
  state_ = State::Releasing;
}

void Window::commit(Piece& piece) {
  invariant(state_ == State::Open || state_ == State::Releasing, "a commit has a window");
  invariant(running_ == branches_.size(), "a window commits once every pipeline is done");
  if (ledger_.misses.size() > 0) {
    ledger_.misses.settle();
    ledger_.misses.move_to(piece.misses, rows_.begin);
  }
  for (Branch& branch : branches_) {
    if (branch.takes_part) {
      branch.lane->commit(rows_, ledger_);
    }
  }
  piece.counters.resize(ledger_.counters.size());
  for (size_t side = 0; side < ledger_.counters.size(); ++side) {
    piece.counters[side].add(ledger_.counters[side]);
  }
  ledger_.marked_rows.clear();
  state_ = State::Closed;
}

void Window::undo() {
  invariant(state_ != State::Closed, "an undo has a window");
  // What has left counts toward LIMIT, and as a match.
  const bool has_released = state_ == State::Releasing;
  for (Branch& branch : branches_) {
    branch.lane->undo();
    if (branch.limits != nullptr && !has_released) {
      *branch.limits = branch.limits_at_open;
    }
  }
  for (size_t index = 0; index < ledger_.marked_rows.size() && !has_released; ++index) {
    tables_.tables[ledger_.marked_side]->rows().flags(ledger_.marked_rows[index]) &= ~kMarked;
  }
  ledger_.marked_rows.clear();
  ledger_.misses.clear();
  state_ = State::Closed;
}

bool Window::wants_flush() const {
  return std::ranges::any_of(branches_,
                             [](const Branch& branch) { return branch.lane->wants_flush(); });
}

void Window::flush(Piece& piece) {
  invariant(state_ == State::Closed || state_ == State::Releasing,
            "no output leaves while it could be undone");
  for (Branch& branch : branches_) {
    branch.lane->flush(piece);
  }
}

void Window::combine() {
  for (Branch& branch : branches_) {
    branch.lane->combine();
  }
}

}  // namespace tenon::runtime
