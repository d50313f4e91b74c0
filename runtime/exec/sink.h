#pragma once

#include <memory>
#include <optional>

#include "runtime/checkpoint/container.h"
#include "runtime/exec/kernel_call.h"
#include "runtime/exec/ledger.h"

namespace tenon::runtime {

/// The open window, as a sink sees it.
struct WindowRows {
  const Task* task = nullptr;
  /// Of the event's batch.
  size_t begin = 0;
  uint32_t count = 0;
  /// The window will be undone. It runs only to learn whether it stops, so nothing need be kept.
  bool is_rehearsal = false;

  const Batch& batch() const { return task->event->batch; }
};

/// One thread's part of a sink. Nothing that it consumes may be seen before `commit`.
class SinkLane {
 public:
  virtual ~SinkLane() = default;

  /// Comes before the first window of each task.
  virtual void begin(const Task& /*task*/) {}
  /// Takes at least one tuple and drops it from the frame, or else tells what stopped it.
  virtual std::optional<Stop> consume(const WindowRows& window, const KernelInputs& inputs,
                                      Frame& frame) = 0;
  /// Whether the open window should be narrower, or its output be let go.
  virtual bool holds_too_much() const { return false; }
  /// It must not fail for the budget: `consume` has reserved all that it needs.
  virtual void commit(const WindowRows& window, const Ledger& ledger) = 0;
  /// Forgets all that was consumed since the last commit.
  virtual void undo() = 0;

  /// Whether it has committed enough for one piece.
  virtual bool wants_flush() const { return false; }
  /// Hands over the output that it has committed.
  virtual void flush(Piece& /*piece*/) {}
  /// Adds what it has committed to the sink. Lanes do so one at a time, in the order of their rows.
  virtual void combine() {}
};

/// The end of a pipeline: the query's output, a table, or a side that a stream feeds.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual std::unique_ptr<SinkLane> new_lane() = 0;
  /// If not, its pipeline is passed over.
  virtual bool wants_rows() const { return true; }
  /// Gets ready for several lanes to share this many rows of the source, or says that it cannot.
  virtual bool prepare_lanes(size_t /*rows*/) { return false; }
  /// The source has ended.
  virtual void finish() {}
};

struct Pipeline {
  const PipelineCode& code;
  Sink& sink;
  /// If null, those of the task count.
  Limits* limits = nullptr;
};

}  // namespace tenon::runtime
