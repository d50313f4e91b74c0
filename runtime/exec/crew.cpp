#include "runtime/exec/crew.h"

#include <algorithm>

#include "common/parallel.h"

namespace tenon::runtime {
namespace {

/// What a lane is meant to give in a round, and the most that it may hold.
constexpr size_t kPiecesForALane = 8;
constexpr size_t kMostPiecesForALane = 16;

}  // namespace

Crew::~Crew() {
  if (!pulling_) {
    route_.give_back(std::move(first_));
    for (Lane& lane : lanes_) {
      route_.give_back(std::move(lane.prober));
    }
  }
}

Prober& Crew::first() {
  if (first_ == nullptr) {
    first_ = route_.take_prober();
  }
  return *first_;
}

void Crew::start(Task task) {
  is_parallel_ = task.limits == nullptr && task.skipped.empty() &&
                 parallelism().lanes_for(task.end - task.begin) > 1;
  if (is_parallel_) {
    rest_ = std::move(task);
    busy_lanes_ = current_ = 0;
    rows_for_a_lane_ = 2 * route_.options().thresholds.batch_rows;
  } else {
    first().start(std::move(task));
  }
}

Piece Crew::pull() {
  pulling_ = true;
  Piece piece;
  if (is_parallel_) {
    if (current_ == busy_lanes_) {
      run_round();
    }
    Lane& lane = lanes_[current_];
    piece = lane.given < lane.pieces.size() ? std::move(lane.pieces[lane.given++])
                                            : lane.prober->pull();
    current_ += lane.given == lane.pieces.size() && lane.prober->at_end() ? 1 : 0;
  } else {
    piece = first_->pull();
  }
  pulling_ = false;
  return piece;
}

void Crew::run_round() {
  busy_lanes_ = parallelism().lanes_for(rest_.end - rest_.begin);
  current_ = 0;
  const size_t rows = std::min(rest_.end - rest_.begin, busy_lanes_ * rows_for_a_lane_);
  while (lanes_.size() < busy_lanes_) {
    lanes_.push_back({route_.take_prober()});
  }
  run_cancellable_lanes(route_.options(), busy_lanes_, [&](size_t index) {
    Lane& lane = lanes_[index];
    Task task = rest_;
    task.end = rest_.begin + (rows * (index + 1) / busy_lanes_);
    task.begin = rest_.begin + (rows * index / busy_lanes_);
    lane.prober->start(std::move(task));
    lane.pieces.clear();
    lane.given = 0;
    do {
      lane.pieces.push_back(lane.prober->pull());
    } while (!lane.prober->at_end() && !lane.pieces.back().stop &&
             lane.pieces.size() < kMostPiecesForALane);
  });
  rest_.begin += rows;

  // The next round suits its share to the fan-out that this one met.
  const size_t fitting = rows / busy_lanes_ * kPiecesForALane / lanes_[0].pieces.size();
  rows_for_a_lane_ =
      std::clamp<size_t>(fitting, 1, kPiecesForALane * route_.options().thresholds.batch_rows);
}

}  // namespace tenon::runtime
