#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/engine.h"
#include "runtime/scheduler/backlog.h"
#include "runtime/scheduler/catch_up.h"
#include "runtime/scheduler/clock.h"
#include "runtime/scheduler/wait_timer.h"

namespace tenon::runtime {

/// Hears what a Scheduler does, on its thread. What it throws ends the run.
class Listener {
 public:
  virtual ~Listener() = default;

  /// While this blocks, no source is read.
  virtual void on_output(const Batch& batch) = 0;
  /// No more output can follow for now, so what is buffered should go out.
  virtual void on_pause() {}
  /// Driving rows have been held for `waited`; `awaited` names the side and says how far it is.
  virtual void on_wait(const std::string& /*awaited*/, int64_t /*waited*/) {}
  virtual void on_warning(const std::string& /*message*/) {}

  /// The engine has taken a signal, or the rows `begin` up to `end` of an event, or failed on them.
  virtual void on_applied(size_t /*port*/, const Event& /*event*/, size_t /*begin*/,
                          size_t /*end*/) {}
  /// The engine has a new time, in whole milliseconds. `due` says that one of its timers ran out.
  virtual void on_clock(int64_t /*now*/, bool /*due*/) {}

  /// Called by `run` between events, when a checkpoint may be taken. Returns the time by which it
  /// wants to be called again.
  virtual std::optional<int64_t> between_events(int64_t /*now*/) { return std::nullopt; }
  virtual bool wants_stop() { return false; }
};

/// Moves events from sources to an engine. It holds rows by not reading them, and reads ahead only
/// where their waits can overlap: for build sources to catch up, and for `wait_on_miss`.
class Scheduler {
 public:
  /// How many live build events may pass a driving event that is ready. History does not count: it
  /// is finite, and reading it first makes a run over files independent of how they are batched.
  static constexpr size_t kBuildBurst = 16;

  /// `sources` has one for each port. All arguments must outlive the scheduler.
  Scheduler(const Engine& engine, std::span<Source* const> sources, Clock& clock,
            Listener& listener);

  /// Takes every source's first signal, then moves events and sleeps by turns. Returns true once
  /// the query has finished, and false if the listener stopped it first.
  bool run();
  /// Moves events until none can move at the present time.
  void settle();

  /// Whether the driving and two-way streams have ended, or LIMIT is reached.
  bool finished() const;
  /// For a person: what driving rows are held for; or else empty.
  std::string awaited() const { return driving_is_held() ? describe_wait() : std::string(); }
  /// The Source::position of the first event or row that the engine has not taken.
  std::optional<std::string> position(size_t port) const;

  /// Goes on with an engine that was restored from a checkpoint of the present one. The sources
  /// stay where they are.
  void switch_engine(const Engine& engine);

 private:
  struct Feed {
    Source* source = nullptr;
    bool in_history = false;
    bool ended = false;
  };
  /// An event that the engine has been offered.
  struct Offer {
    size_t port = 0;
    Event event;
    Run run;
    size_t taken = 0;
  };

  bool is_open(size_t port) const;
  bool has_backlog() const { return patience_ || !catch_up_.empty(); }
  /// A build port that has given only part of a transaction.
  std::optional<size_t> port_within_transaction() const;
  bool driving_is_held() const;
  bool is_catching_up() const;
  bool may_read_ahead() const;
  bool owes_rows();

  void advance_clock();
  bool step();
  bool step_transaction();
  bool step_build();
  bool step_driving();
  bool read_ahead();
  bool take_from_backlog();
  std::optional<Event> read(size_t port);
  bool take_from(size_t port);
  void offer(size_t port, Event event);
  void drain(Offer& offer);

  void pause();
  void watch_wait(bool driving_moved);
  std::string describe_wait() const;
  void sleep(std::optional<int64_t> until);

  const Engine* engine_;
  Clock& clock_;
  Listener& listener_;
  std::vector<Feed> feeds_;
  std::vector<size_t> build_ports_;
  /// The driving port and the other side of a two-way join, the one whose turn it is first.
  std::vector<size_t> driving_ports_;

  std::optional<Offer> held_;
  Backlog backlog_;
  CatchUp catch_up_;
  /// The longest `wait_on_miss`, if there is any.
  std::optional<int64_t> patience_;
  /// Set by the wish to stop: until when rows that cannot come again are still joined.
  std::optional<int64_t> stop_by_;
  int64_t now_ = -1;
  size_t next_build_ = 0;
  size_t burst_ = 0;
  bool has_new_output_ = false;
  WaitTimer wait_timer_;
};

}  // namespace tenon::runtime
