#pragma once

#include <deque>
#include <memory>
#include <span>

#include "runtime/exec/executor.h"
#include "runtime/exec/sink.h"

namespace tenon::runtime {

/// Up to a frame of source rows, as one transaction over every pipeline that the source feeds.
/// Output, counters, misses, marks, LIMIT and the sinks see all of its rows or none.
class Window {
 public:
  enum class State : uint8_t {
    Closed,
    Open,
    /// It keeps nothing, and must be undone.
    Rehearsing,
    /// It is one row, whose output is too large to hold and leaves as it comes. Only such a window
    /// stays open while its caller is away, and it can no longer be run again.
    Releasing,
  };

  enum class Outcome : uint8_t {
    Done,
    /// See `stop`. A LIMIT at the last row is no stop, but `reached_limit`.
    Stopped,
    /// It holds too much. If it is Releasing, `run` can go on after a flush.
    Overfull,
  };

  Window(std::span<const Pipeline> pipelines, const TableSet& tables, const Options& options);

  State state() const { return state_; }
  uint32_t rows() const { return rows_.count; }
  /// Its row is one of the batch.
  const Stop& stop() const { return stop_; }
  bool reached_limit() const { return reached_limit_; }

  /// The task must outlive its windows.
  void begin(const Task& task);
  void open(size_t begin, uint32_t count, State state);
  Outcome run();
  /// From Open to Releasing.
  void release();
  void commit(Piece& piece);
  /// Output that a Releasing window has flushed stays out.
  void undo();

  bool wants_flush() const;
  void flush(Piece& piece);
  void combine();

 private:
  struct Branch {
    Branch(const Pipeline& pipeline, const TableSet& tables, const Options& options,
           Ledger& ledger);

    const Pipeline& pipeline;
    Executor executor;
    std::unique_ptr<SinkLane> lane;
    /// Null if it has no Limit step.
    Limits* limits = nullptr;
    Limits limits_at_open;
    bool takes_part = false;
  };

  Outcome run_branch(Branch& branch);
  Outcome halt(Branch& branch, Stop stop);
  bool has_too_many_misses();

  const TableSet& tables_;
  const Options& options_;
  Ledger ledger_;
  std::deque<Branch> branches_;

  State state_ = State::Closed;
  WindowRows rows_;
  /// The branches before this one are done.
  size_t running_ = 0;
  Stop stop_;
  bool reached_limit_ = false;
  size_t settled_misses_ = 0;
};

}  // namespace tenon::runtime
