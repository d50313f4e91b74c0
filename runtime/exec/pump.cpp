#include "runtime/exec/pump.h"

#include <algorithm>

#include "common/error.h"
#include "common/invariant.h"

namespace tenon::runtime {

using Outcome = Window::Outcome;
using State = Window::State;

Pump::Pump(std::span<const Pipeline> pipelines, const TableSet& tables, const Options& options)
    : thresholds_(options.thresholds),
      window_(pipelines, tables, options),
      widest_window_(thresholds_.frame_rows) {}

void Pump::start(Task task) {
  task_ = std::move(task);
  window_.begin(task_);
  position_ = task_.begin;
  next_skipped_ = 0;
}

template <typename Work>
void Pump::guarded(Piece& piece, const Work& work) {
  try {
    work();
  } catch (const Cancelled&) {
    fail(piece, Status::Cancelled);
  } catch (...) {
    fail(piece, Status::Failed);
  }
}

Piece Pump::pull_until(size_t end) {
  Piece piece;
  // The tables may have changed since it was found.
  ahead_.reset();
  guarded(piece, [&] { fill(piece, end); });
  guarded(piece, [&] { window_.flush(piece); });
  piece.reached = position_;
  return piece;
}

void Pump::fill(Piece& piece, size_t end) {
  while (is_mid_row() || (position_ < end && open_window(piece))) {
    const Outcome outcome = run_window();
    if (outcome == Outcome::Done) {
      commit(piece);
    } else if (outcome == Outcome::Stopped) {
      retreat(piece);
    } else if (window_.state() == State::Releasing) {
      return;
    } else {
      make_room();
    }
  }
}

bool Pump::is_full(const Piece& piece) const {
  return window_.wants_flush() || piece.misses.bytes() >= task_.batch_bytes ||
         piece.set_aside.size() + piece.misses.size() >= thresholds_.notes;
}

bool Pump::pass_bad_row(Piece& piece) {
  Stop stop;
  if (next_skipped_ < task_.skipped.size() && task_.skipped[next_skipped_].row == position_) {
    SetAside& skipped = task_.skipped[next_skipped_++];
    if (skipped.is_untimely()) {
      piece.set_aside.push_back(std::move(skipped));
      ++position_;
      return true;
    }
    stop = {Status::Invalid, position_, std::move(skipped.reason)};
  } else if (ahead_ && ahead_->row == position_) {
    stop = *std::exchange(ahead_, std::nullopt);
    if (stop.status == Status::Late) {
      stop.message = "it needs a version that keep_versions has dropped";
    }
  } else {
    return false;
  }

  const bool is_late = stop.status == Status::Late;
  if (is_late ||
      (task_.rejects && (stop.status == Status::Trap || stop.status == Status::Invalid))) {
    piece.set_aside.push_back({position_++, std::move(stop.message), is_late});
  } else {
    piece.stop = std::move(stop);
  }
  return true;
}

bool Pump::open_window(Piece& piece) {
  do {
    if (piece.stop || at_end() || is_full(piece)) {
      return false;
    }
  } while (pass_bad_row(piece));

  size_t end = std::min(task_.end, position_ + widest_window_);
  if (ahead_) {
    end = std::min(end, ahead_->row);
  }
  if (next_skipped_ < task_.skipped.size()) {
    end = std::min(end, task_.skipped[next_skipped_].row);
  }
  window_.open(position_, end - position_, State::Open);
  return true;
}

/// Fewer rows may fit the budget where these do not.
Outcome Pump::run_window() {
  try {
    return window_.run();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Limit || window_.rows() == 1) {
      throw;
    }
    return Outcome::Overfull;
  }
}

void Pump::commit(Piece& piece) {
  window_.commit(piece);
  position_ += window_.rows();
  if (window_.reached_limit()) {
    piece.stop = Stop{Status::Limit, position_};
  }
  if (!is_full(piece)) {
    widest_window_ = std::min(2 * widest_window_, thresholds_.frame_rows);
  }
}

void Pump::retreat(Piece& piece) {
  const Stop& stop = window_.stop();
  const bool has_released = window_.state() == State::Releasing;
  window_.undo();
  if (has_released) {
    invariant(!task_.rejects && !task_.on_streams, "a row that passed its rehearsal does not stop");
    piece.stop = stop;
  } else if (stop.status == Status::Limit) {
    // So that no row past the limit is counted.
    widest_window_ = stop.row + 1 - position_;
  } else {
    constexpr size_t kNarrowest = 4;
    widest_window_ =
        std::min(std::max(2 * (stop.row - position_), kNarrowest), thresholds_.frame_rows);
    ahead_ = stop;
  }
}

void Pump::make_room() {
  if (window_.rows() > 1) {
    window_.undo();
    widest_window_ = 1;
  } else if (task_.rejects || task_.on_streams) {
    rehearse();
  } else {
    // A stop would end the run, so there is nothing to take back.
    window_.release();
  }
}

/// A row that is set aside or waits gives no output, and this one's is too large to hold until that
/// is known. So it runs twice.
void Pump::rehearse() {
  window_.undo();
  window_.open(position_, 1, State::Rehearsing);
  const Outcome outcome = window_.run();
  invariant(outcome != Outcome::Overfull, "a rehearsal holds nothing");
  window_.undo();
  if (outcome == Outcome::Stopped) {
    ahead_ = window_.stop();
  } else {
    window_.open(position_, 1, State::Releasing);
  }
}

void Pump::fail(Piece& piece, Status status) {
  if (window_.state() != State::Closed) {
    window_.undo();
  }
  has_failed_ = true;
  piece.stop = Stop{.status = status, .row = position_, .thrown = std::current_exception()};
}

}  // namespace tenon::runtime
