#include "runtime/exec/pump.h"

#include <algorithm>

#include "runtime/exec/diagnosis.h"

namespace tenon::runtime {

Prober::Prober(const RouteCode& code, const TableSet& tables, const Options& options)
    : executor_(code.pipeline, tables, options),
      writer_(code, tables, options.thresholds),
      diagnoses_(options.on_miss),
      thresholds_(options.thresholds),
      widest_window_(thresholds_.frame_rows) {}

void Prober::start(Task task) {
  task_ = std::move(task);
  whole_windows_ = task_.rejects || task_.on_streams || diagnoses_;
  position_ = task_.begin;
  next_skipped_ = 0;
  window_rows_ = 0;
  ahead_.reset();
}

Piece Prober::pull() {
  Piece piece;
  piece.counters.resize(executor_.context().counters.size());
  // Notes end a pull only between windows: an open one may yet be undone, output and all.
  const auto has_enough_notes = [&] {
    return window_rows_ == 0 && piece.set_aside.size() + piece.misses.size() >= thresholds_.notes;
  };
  while (!piece.stop && !may_pause() && !has_enough_notes()) {
    if (window_rows_ == 0 && !open_window(piece)) {
      break;
    }
    if (const Frame* frame = executor_.next()) {
      writer_.append(executor_, *frame, *task_.batch, position_, window_rows_,
                     task_.end - position_);
    } else {
      close_window(piece);
    }
  }
  piece.reached = position_;
  piece.output = writer_.finish(*task_.batch);
  return piece;
}

bool Prober::may_pause() {
  if (!writer_.is_full()) {
    return false;
  }
  if (window_rows_ == 0 || !whole_windows_ || released_) {
    released_ = true;
    return true;
  }
  if (!writer_.is_full(thresholds_.held_batches)) {
    return false;
  }
  if (window_rows_ > 1) {
    widest_window_ = 1;
    undo_window();
    return writer_.is_full();
  }
  // One row's matches in a table may be too many to hold. A stream's must be, as it may change.
  released_ = !task_.on_streams;
  return released_;
}

bool Prober::open_window(Piece& piece) {
  for (;; ++position_) {
    if (next_skipped_ < task_.skipped.size() && task_.skipped[next_skipped_].row == position_) {
      const SetAside& skipped = task_.skipped[next_skipped_++];
      if (!skipped.late && !task_.rejects) {
        piece.stop = Stop{Status::Invalid, position_, skipped.reason};
        return false;
      }
      piece.set_aside.push_back(skipped);
    } else if (ahead_ && ahead_->row == position_) {
      Stop stop = *std::exchange(ahead_, std::nullopt);
      const bool late = stop.status == Status::Late;
      if (!late && !(stop.status == Status::Trap && task_.rejects)) {
        piece.stop = std::move(stop);
        return false;
      }
      piece.set_aside.push_back(
          {position_, late ? "it needs a version that keep_versions has dropped" : stop.message,
           late});
    } else {
      break;
    }
  }

  size_t end = std::min(task_.end, position_ + widest_window_);
  end = std::min(end, ahead_ ? ahead_->row : end);
  end =
      std::min(end, next_skipped_ < task_.skipped.size() ? task_.skipped[next_skipped_].row : end);
  if (end == position_) {
    return false;
  }
  window_rows_ = end - position_;
  output_before_window_ = writer_.rows();
  released_ = false;
  executor_.start(*task_.batch, position_, window_rows_, task_.limits);
  return true;
}

void Prober::undo_window() {
  executor_.rewind();
  writer_.truncate(output_before_window_);
  window_rows_ = 0;
}

void Prober::close_window(Piece& piece) {
  const std::optional<Stop>& stop = executor_.stop();
  const bool at_limit = stop && stop->status == Status::Limit;
  if (stop && !at_limit && whole_windows_ && !released_) {
    ahead_ = stop;
    widest_window_ =
        std::min(std::max<size_t>(2 * (stop->row - position_), 4), thresholds_.frame_rows);
    undo_window();
    return;
  }

  const size_t end = stop ? stop->row + (at_limit ? 1 : 0) : position_ + window_rows_;
  if (at_limit && end < position_ + window_rows_ && !released_) {
    // So that no row past the limit is counted.
    widest_window_ = end - position_;
    undo_window();
    return;
  }
  StageContext& context = executor_.context();
  for (size_t side = 0; side < context.counters.size(); ++side) {
    piece.counters[side].add(context.counters[side]);
  }
  if (diagnoses_) {
    settle_misses(context.misses);
    for (Miss& miss : context.misses) {
      miss.row += position_;
      if (miss.row < end) {
        piece.misses.push_back(std::move(miss));
      }
    }
  }
  if (writer_.rows() < output_before_window_ + thresholds_.batch_rows && !released_) {
    widest_window_ = std::min<size_t>(2 * widest_window_, thresholds_.frame_rows);
  }
  piece.stop = stop;
  position_ = end;
  window_rows_ = 0;
}

}  // namespace tenon::runtime
