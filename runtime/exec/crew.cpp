#include "runtime/exec/crew.h"

#include <algorithm>

#include "common/invariant.h"
#include "runtime/exec/cancellation.h"

namespace tenon::runtime {
namespace {

/// About what a thread's frames and strings take, however small its batches.
constexpr size_t kBytesForALane = size_t{8} << 20;

/// A piece without output counts for one, as it holds notes.
size_t count_batches(const std::list<Piece>& pieces) {
  return std::ranges::fold_left(pieces, size_t{0}, [](size_t count, const Piece& piece) {
    return count + std::max<size_t>(piece.output.size(), 1);
  });
}

Piece take_first(std::list<Piece>& pieces) {
  Piece piece = std::move(pieces.front());
  pieces.pop_front();
  return piece;
}

}  // namespace

Crew::~Crew() {
  route_.give_back(std::move(first_.pump));
  for (Lane& other : others_) {
    route_.give_back(std::move(other.pump));
  }
}

void Crew::start(Task task) {
  invariant(!is_ahead(), "a task is replaced only when all its work has been given");
  rest_ = std::move(task);
  busy_lanes_ = current_ = 0;
  rows_for_a_lane_ = 2 * route_.options().thresholds.batch_rows;
}

Piece Crew::pull() {
  if (current_ == busy_lanes_) {
    start_round();
  }
  Lane& next = lane(current_);
  Piece piece = next.pieces.empty() ? next.pump->pull() : take_first(next.pieces);
  next.pump->combine();
  current_ += next.pieces.empty() && next.pump->at_end() ? 1 : 0;
  return piece;
}

bool Crew::any_lane(bool (*test)(const Lane&)) const {
  return test(first_) || std::ranges::any_of(others_, test);
}

bool Crew::is_ahead() const {
  return is_mid_row() || any_lane([](const Lane& each) { return !each.pieces.empty(); });
}

bool Crew::is_mid_row() const {
  return any_lane([](const Lane& each) { return each.pump != nullptr && each.pump->is_mid_row(); });
}

void Crew::finish_rows() {
  for (size_t index = current_; index < busy_lanes_; ++index) {
    Lane& each = lane(index);
    const size_t pieces_before = each.pieces.size();
    while (each.pump->is_mid_row()) {
      Piece piece = each.pump->pull_row();
      // The budget is needed for the change that is to come, and the row will never be whole.
      if (piece.stop && piece.stop->thrown) {
        each.pieces.resize(pieces_before);
        piece.output.clear();
        piece.memory = {};
      }
      each.pieces.push_back(std::move(piece));
    }
  }
}

size_t Crew::lanes_for_rest() const {
  const auto has_limit = [](const Pipeline& pipeline) { return pipeline.code.limits > 0; };
  if (threads_ == 1 || !rest_.skipped.empty() || route_.probes_disk() ||
      std::ranges::any_of(route_.pipelines(), has_limit)) {
    return 1;
  }
  const size_t affordable =
      std::min<uint64_t>(threads_, Account::current().room() / kBytesForALane);
  return Parallelism{affordable, route_.options().thresholds.lane_rows}.lanes_for(rest_.end -
                                                                                  rest_.begin);
}

void Crew::start_round() {
  const Thresholds& thresholds = route_.options().thresholds;
  const size_t lanes = lanes_for_rest();
  const size_t rows = std::min(rest_.end - rest_.begin, lanes * rows_for_a_lane_);
  const auto prepares = [&](const Pipeline& pipeline) { return pipeline.sink.prepare_lanes(rows); };
  busy_lanes_ = lanes > 1 && std::ranges::all_of(route_.pipelines(), prepares) ? lanes : 1;
  current_ = 0;
  others_.resize(std::max(others_.size(), busy_lanes_ - 1));
  for (size_t index = 0; index < busy_lanes_; ++index) {
    if (lane(index).pump == nullptr) {
      lane(index).pump = route_.take_pump();
    }
  }

  // A lane that runs ahead holds twice as much as its open window does.
  const size_t copies = (thresholds.held_batches + 1) * (busy_lanes_ == 1 ? 1 : 3 * busy_lanes_);
  rest_.batch_bytes = Account::current().batch_bytes(thresholds.batch_bytes, copies);
  if (busy_lanes_ == 1) {
    first_.pump->start(std::exchange(rest_, {}));
  } else {
    run_lanes_on(rows);
  }
}

void Crew::run_lanes_on(size_t rows) {
  run_cancellable_lanes(route_.options(), busy_lanes_, [&](size_t index) {
    Task task = rest_;
    task.place_in_round = rows * index / busy_lanes_;
    task.begin = rest_.begin + *task.place_in_round;
    task.end = rest_.begin + (rows * (index + 1) / busy_lanes_);
    lane(index).pump->start(std::move(task));
    run_ahead(lane(index));
  });
  rest_.begin += rows;

  // The next round suits its share to the fan-out that this one met.
  const Thresholds& thresholds = route_.options().thresholds;
  const size_t fitting =
      rows / busy_lanes_ * thresholds.held_batches / count_batches(first_.pieces);
  rows_for_a_lane_ = std::min(std::max(fitting, thresholds.frame_rows),
                              thresholds.held_batches * thresholds.batch_rows);
}

void Crew::run_ahead(Lane& lane) const {
  const size_t most_batches = 2 * route_.options().thresholds.held_batches;
  size_t bytes = 0;
  do {
    const Piece& piece = lane.pieces.emplace_back(lane.pump->pull());
    if (piece.stopped_by(Status::Cancelled)) {
      throw Cancelled{};
    }
    bytes += piece.memory.bytes() + piece.misses.bytes();
  } while (!lane.pump->at_end() && !lane.pieces.back().stop &&
           count_batches(lane.pieces) < most_batches && bytes / most_batches < rest_.batch_bytes);
}

}  // namespace tenon::runtime
