#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "runtime/abi/code.h"
#include "runtime/events/reports.h"

/// The rows that go into a route, and what comes of them.
namespace tenon::runtime {

/// How many tuples each LIMIT has seen.
struct Limits {
  /// By StepCode::limit_index.
  std::vector<uint64_t> seen;
  bool reached = false;
};

Limits limits_for(const PipelineCode& pipeline);

struct ProbeCounters {
  uint64_t probes = 0;
  uint64_t unmatched = 0;
  uint64_t matches = 0;
  uint64_t max_fan_out = 0;
  uint64_t nanos = 0;

  void add(const ProbeCounters& more) {
    probes += more.probes;
    unmatched += more.unmatched;
    matches += more.matches;
    max_fan_out = std::max(max_fan_out, more.max_fan_out);
    nanos += more.nanos;
  }
};

/// Why work ended early, and at which row.
struct Stop {
  Status status = Status::Trap;
  /// Of the window while it is open, and of the batch outside.
  size_t row = 0;
  std::string message;
  size_t side = 0;
  /// For Status::Failed and Status::Cancelled.
  std::exception_ptr thrown;
  /// For Status::Wait: for a match, not for a watermark.
  bool awaits_match = false;
};

/// A row that reaches no sink, although the query would not drop it.
struct SetAside {
  size_t row = 0;
  std::string reason;
  bool late = false;
  /// As in a Reject.
  bool early = false;
  std::string cause;

  bool is_untimely() const { return late || early; }
};

/// Adds to a reservation, which takes the thread's current account if it has none.
void reserve_more(Reservation& memory, size_t bytes);

/// Misses, with the memory that their keys take.
class MissList {
 public:
  std::vector<Miss>& all() { return misses_; }
  size_t size() const { return misses_.size(); }
  size_t bytes() const { return memory_.bytes(); }

  void add(Miss miss);
  /// Puts them in driving order, and keeps one of those that a fan-out has repeated.
  void settle();
  /// Moves them to the end of `target`, with their rows counted from `first_row`.
  void move_to(MissList& target, size_t first_row);
  void clear();

 private:
  std::vector<Miss> misses_;
  Reservation memory_;
};

/// Rows of one event.
struct Task {
  const Event* event = nullptr;
  size_t begin = 0;
  size_t end = 0;
  /// For the pipelines that have none of their own.
  Limits* limits = nullptr;
  /// Untimely and invalid rows, in order.
  std::vector<SetAside> skipped;
  /// A row that traps or is invalid is set aside instead of stopping the task.
  bool rejects = false;
  /// A row may turn out to be late or have to wait.
  bool on_streams = false;
  /// The sides at which a miss is still a reason to wait.
  std::vector<size_t> awaited_sides;

  /// Thresholds::batch_bytes, as far as the budget allows. A Crew sets this and the next.
  size_t batch_bytes = SIZE_MAX;
  /// If threads share the rows: how many of this round come before `begin`.
  std::optional<size_t> place_in_round;
};

/// What the windows of one pull committed.
struct Piece {
  std::vector<Batch> output;
  /// Stands for the output until it leaves the query.
  Reservation memory;
  /// The rows before this one are done.
  size_t reached = 0;
  std::vector<SetAside> set_aside;
  MissList misses;
  /// By side.
  std::vector<ProbeCounters> counters;
  /// What stands in the way of row `reached`.
  std::optional<Stop> stop;

  bool stopped_by(Status status) const { return stop && stop->status == status; }
};

}  // namespace tenon::runtime
