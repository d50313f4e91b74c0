#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/checkpoint/container.h"
#include "runtime/events/port.h"
#include "runtime/events/reports.h"
#include "runtime/events/source.h"
#include "runtime/metrics.h"

namespace tenon::runtime {

class Engine;
class Sequel;
struct Outline;
struct Succession;

/// How many rows each LIMIT has seen.
struct Limits;

/// One event on its way through the query. Nothing happens until `next` is called.
class Run {
 public:
  Run(Run&& other) noexcept;
  Run& operator=(Run&& other) noexcept;
  ~Run();

  /// The next batch of output, which is never empty and of bounded size, or nothing when the event
  /// is used up or must wait. After a wait, call it again to go on. A failure is thrown once the
  /// rows before it have been given.
  std::optional<Batch> next();

  /// Whether the whole event has been taken and its output given.
  bool done() const;
  /// How many of the event's rows have been taken, from the first on.
  size_t taken() const;
  /// Whether LIMIT has been reached. The Run is then done, whatever it has taken.
  bool limit_reached() const;
  /// Whether `next` has only the output of the rows that were taken left to give, and then throws.
  bool is_failing() const;

  struct State;

 private:
  friend class Engine;

  explicit Run(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// A compiled query with its state. It never blocks on data, reads no clock, and starts threads
/// only within a call. Any number of threads may use it at once, each with its own Runs.
class Engine {
 public:
  struct State;
  explicit Engine(std::shared_ptr<State> state);

  const std::vector<Port>& ports() const;

  /// Only driving rows ever wait; signals and the rows of other ports are always taken. A Build
  /// port gives no output. A Malformed event is thrown as error[input] or rejected. The Run keeps
  /// the engine alive. Events count toward the engine's own LIMIT, or toward `limits` if given.
  /// Its rows go to the engine's own sequel, or to `sequel`, which an End then ends.
  Run offer(size_t port, Event event, std::shared_ptr<Limits> limits = nullptr,
            std::shared_ptr<Sequel> sequel = nullptr) const;
  /// Fresh counts for one thread's input of several events. Null if there is no LIMIT.
  std::shared_ptr<Limits> new_limits() const;
  /// The same for a query that sums up its whole input, and null for any other.
  std::shared_ptr<Sequel> new_sequel() const;

  /// Sets processing time, in microseconds from any start. It never moves back.
  void set_clock(int64_t now) const;
  /// The next time at which `set_clock` can change something: a timeout, a TTL or a wait's end.
  std::optional<int64_t> next_deadline() const;
  /// If the last Run stopped short for a match: how much longer it would wait.
  std::optional<int64_t> match_timeout() const;
  /// For rows on their way in.
  const Account& work_account() const;

  bool gate_open() const;
  /// What the gate, or else the last Run that stopped short, still waits for.
  std::optional<Wait> waiting_for() const;
  /// Whether the port has had its `end`, or has finished loading and is `history_only`.
  bool port_done(size_t port) const;
  std::optional<int64_t> watermark(size_t port) const;
  /// Whether the engine's own LIMIT has been reached, so that no event can give output any more.
  bool finished() const;

  Metrics metrics() const;
  /// Calls `visit` with the key of each stored row of the join that has this alias.
  void visit_keys(std::string_view join,
                  const std::function<void(std::span<const Value>)>& visit) const;

  /// Whether every side has loaded, and no summary is half made, as a checkpoint needs.
  bool can_save() const;
  /// Writes the state, with `note` (the caller's positions), or throws error[checkpoint]. Rows that
  /// a Run has not taken are no part of it. No Run may hold output that has not been pulled, which
  /// holds after `next` gave nothing.
  void save(const CheckpointSink& sink, std::string_view note) const;
  /// The same in two steps. The first writes to `sink`, and only marks the rows that go to the
  /// store. The second copies them there and takes the snapshot; events may go on meanwhile, on
  /// other threads.
  void begin_save(const CheckpointSink& sink, std::string_view note) const;
  void finish_save() const;
  /// Reads a checkpoint into an engine that has had no event, and returns its note. Time goes on
  /// from the checkpoint's at the present `set_clock`. After a failure the engine refuses all work.
  /// Later history signals mean nothing, and a port that had ended may go on.
  /// The checkpoint must be of a query that gives the same rows, unless `succession` says what to
  /// take from it.
  std::string restore(const CheckpointSource& source, const Succession* succession = nullptr) const;
  /// Of its query, and of how many rows it has had.
  Outline outline() const;

  State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

}  // namespace tenon::runtime
