#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "job/status/snapshot.h"
#include "runtime/events/source.h"

namespace tenon::job {

/// Where the job's thread publishes how it is doing. Any thread may take a `snapshot`, which
/// touches neither the engine nor a source, and so answers whatever the job is busy with.
class Board {
 public:
  using Clock = std::chrono::steady_clock;

  /// Until then, nothing is measured for it.
  void start_watching() { is_watched_ = true; }
  bool is_watched() const { return is_watched_; }

  /// The job begins again, and its sources are gone.
  void start_over();

  /// For the source of a port that is about to be opened. Null unless `is_watched`.
  std::shared_ptr<io::Vitals> add_source(size_t port, const std::string& name);
  /// The same source, under observation. The board must outlive it.
  std::unique_ptr<runtime::Source> observe(size_t port, std::unique_ptr<runtime::Source> source,
                                           bool drives);

  /// A wait goes on while its kind stays the same, and no driving row is joined.
  void await(Awaited awaited, std::string wait = {});
  /// Runs a step in which the output may block.
  void use_output(const auto& step) {
    const Span span(output_since_, is_watched_);
    step();
  }
  void set_ready() { is_ready_ = true; }
  bool is_ready() const { return is_ready_; }
  void publish(runtime::Metrics engine, std::vector<TableStatus> tables);

  /// See Listener::on_applied.
  void note_applied(size_t port, const runtime::Event& event, size_t begin, size_t end);
  /// The job takes checkpoints, and has something that none holds, or has not.
  void note_unsaved(bool has_unsaved);
  void note_checkpoint(Clock::duration age = {});

  Snapshot snapshot() const;

 private:
  class Observed;
  /// When something began, or the clock's epoch while it is not under way.
  using Since = std::atomic<Clock::time_point>;

  /// Sets a Since for as long as it lives.
  class Span {
   public:
    Span(Since& since, bool is_wanted)
        : since_(since), before_(since.load(std::memory_order_relaxed)) {
      if (is_wanted && before_ == Clock::time_point()) {
        since_ = Clock::now();
      }
    }
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span() { since_.store(before_, std::memory_order_relaxed); }

   private:
    Since& since_;
    Clock::time_point before_;
  };

  struct Stream {
    size_t port = 0;
    std::string name;
    std::shared_ptr<io::Vitals> vitals = std::make_shared<io::Vitals>();
    Since polled_since;
    Since last_row{Clock::now()};
    /// When each event was read whose rows are not all joined. Only the job's thread uses it.
    std::deque<Clock::time_point> read_at;
  };

  Stream* stream_of(size_t port);
  SourceStatus status_of(const Stream& stream, Clock::time_point now) const;

  std::atomic<bool> is_watched_ = false;
  std::atomic<bool> is_ready_ = false;
  Since output_since_;

  mutable std::mutex mutex_;
  std::deque<Stream> streams_;
  Snapshot published_{.awaited = Awaited::Sources, .wait = "its inputs to be opened"};
  Clock::time_point waiting_since_ = Clock::now();
  uint64_t rows_at_wait_ = 0;
  bool takes_checkpoints_ = false;
  std::optional<Clock::time_point> checkpoint_at_;
  std::optional<Clock::time_point> unsaved_since_;
};

}  // namespace tenon::job
