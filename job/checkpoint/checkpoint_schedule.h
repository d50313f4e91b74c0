#pragma once

#include <cstdint>
#include <functional>

#include "job/checkpoint/checkpointer.h"
#include "job/status/board.h"
#include "runtime/scheduler/clock.h"

namespace tenon::job {

/// Decides when a run takes its checkpoints: one at a time, an interval apart, and only if there
/// is something new to save.
class CheckpointSchedule {
 public:
  struct Setting {
    Checkpointer& checkpointer;
    Checkpointer::Parts parts;
    runtime::Clock& clock;
    Board& board;
    /// The first checkpoint must not wait for the interval.
    bool is_urgent = false;
    /// Hears of each checkpoint once it is durable.
    std::function<void()> on_saved;
  };

  explicit CheckpointSchedule(Setting setting);

  /// Every side and every source is at a point from which it could go on.
  bool can_save() const;
  /// Something has happened that the last checkpoint does not hold.
  void note_news() { has_news_ = true; }
  /// Begins or ends a checkpoint if it is time. Returns when to call again.
  int64_t tend(int64_t now);
  /// Waits for the checkpoint that is being written, if any.
  void end_save();
  /// Saves what the run has done since, and waits for that.
  void save_last();

 private:
  void begin_save();
  void heed_transactions(int64_t now);

  Setting run_;
  /// Null unless the output is written exactly once to a topic.
  io::kafka::Transactions* transactions_;
  bool has_news_ = false;
  int64_t next_save_ = 0;
};

}  // namespace tenon::job
