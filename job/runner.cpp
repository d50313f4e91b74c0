#include "job/runner.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include <poll.h>
#include <unistd.h>

#include "common/machine.h"
#include "connectors/output.h"
#include "job/checkpoint/checkpoint_schedule.h"
#include "job/guards/path_guard.h"
#include "job/guards/topic_guard.h"
#include "job/outputs/folder.h"
#include "job/recording/recorder.h"
#include "job/reload/reloader.h"
#include "job/reports/monitor.h"
#include "job/reports/row_reports.h"
#include "planner/stages.h"
#include "runtime/scheduler/scheduler.h"

namespace tenon::job {
namespace {

bool stdout_has_no_reader() {
  pollfd watched{.fd = STDOUT_FILENO};
  return ::poll(&watched, 1, 0) > 0 && (watched.revents & POLLERR) != 0;
}

class Runner final : runtime::Listener {
 public:
  Runner(BoundJob& job, Board& board, std::function<void()> on_checkpoint)
      : job_(job),
        board_(board),
        on_checkpoint_(std::move(on_checkpoint)),
        spec_(job.spec),
        supervisor_(job.supervisor),
        inputs_(job.inputs),
        query_(job.query),
        reports_(job),
        wall_clock_(query_.new_wall_clock()) {}

  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner() override {
    stop_reloading();
    if (checkpointer_) {
      checkpointer_->abandon_save();
    }
  }

  Outcome run() {
    check();
    watch_tables();
    const KeptLengths kept = load();
    if (checkpointer_) {
      checkpointer_->stores().tidy_up();
    }
    open_outputs(kept);
    if (reloader_) {
      reloader_->start(*session_, reports_);
    }
    try {
      return stream();
    } catch (...) {
      wind_up_after_failure();
      throw;
    }
  }

 private:
  const runtime::Engine& engine() const { return session_->engine(); }
  io::kafka::Transactions* transactions() const {
    return checkpointer_ ? checkpointer_->transactions() : nullptr;
  }
  /// Such a job has no use for part of its result, so its output appears whole or not at all.
  bool is_all_or_nothing() const { return is_bounded_ && !checkpointer_; }

  void start_watching() {
    if (!is_bounded_) {
      supervisor_.on_live();
    }
    if (!is_bounded_ && !spec_.metrics.empty()) {
      board_.start_watching();
    }
    inputs_.show_on(board_);
  }

  void check() {
    guard_outputs(spec_, query_, inputs_);
    inputs_.check_ports(query_);
    guard_topics(spec_, query_, inputs_);
    inputs_.on_securing_output([this] { secure_output(); });
    is_bounded_ = inputs_.are_bounded(query_);
    start_watching();
    if (!spec_.checkpoint.empty()) {
      checkpointer_.emplace(job_);
      reports_.write_within(transactions());
    }
    if (spec_.output_is_folder()) {
      check_folder(job_, checkpointer_);
    }
    check_outputs_can_be_created(spec_);
    warn_of_gaps();
  }

  bool has_time_windows() const {
    return query_.has_sequel() && query_.stages().flows && query_.stages().waits_for_end.empty();
  }

  void warn_of_gaps() {
    if (has_time_windows() && inputs_.driving_is_shared(query_)) {
      supervisor_.warn("each member of a group sums up only the rows that it reads",
                       "so one window can come from several members, as parts to be combined");
    }
    if (!spec_.misses.empty() && query_.ports().back().kind == runtime::Port::Kind::TwoWay) {
      supervisor_.warn("--misses has no lines for the two-way join itself",
                       "under LEFT JOIN its misses are the rows with NULLs");
    }
  }

  void watch_tables() {
    if (is_bounded_) {
      supervisor_.on_planned(false);
    } else {
      reloader_.emplace(job_);
    }
    const auto asks = [&](const bound::Relation& relation) {
      return reload_interval(spec_, relation).has_value();
    };
    if ((is_bounded_ || !can_reload(query_)) &&
        std::ranges::any_of(query_.bound().relations, asks)) {
      supervisor_.warn(
          is_bounded_ ? "reloading has no effect on a job that ends by itself"
                      : "reloading has no effect on a query that waits for the end of its input",
          {});
    }
  }

  void stop_reloading() {
    if (reloader_) {
      reloader_->stop();
    }
  }

  void tell_of_reloads() {
    for (const std::string& table :
         reloader_ ? reloader_->take_news() : std::vector<std::string>()) {
      if (recorder_) {
        recorder_->mark_reload(table);
      }
    }
  }

  /// Brings the engine to where the run begins. A restart changes no file until all is known good.
  KeptLengths load() {
    if (checkpointer_ && checkpointer_->has_checkpoint()) {
      return resume();
    }
    // Opened first: a stream's history is what it holds when the job starts.
    open_sources();
    if (const auto kept = checkpointer_ ? checkpointer_->kept_since_start() : std::nullopt) {
      load_tables();
      reports_.open(kept->rejects, kept->misses);
      return *kept;
    }
    // A group remembers its offsets, so even its first run here may go on from an earlier one.
    const KeptLengths kept =
        inputs_.driving_is_shared(query_) ? keep_all_rows(spec_) : KeptLengths{};
    reports_.open(kept.rejects, kept.misses);
    load_tables();
    return kept;
  }

  KeptLengths resume() {
    board_.note_checkpoint(checkpointer_->age());
    load_tables();
    board_.await(Awaited::Restore, "its checkpoint to be read");
    const KeptLengths kept = checkpointer_->restore(engine());
    reports_.start_from(engine());
    open_sources(checkpointer_->starts());
    checkpointer_->announce_changes(sources_);
    close_ended_sides(*session_, sources_);
    reports_.open(kept.rejects, kept.misses);
    return kept;
  }

  void load_tables() {
    board_.await(Awaited::Tables, "its tables to load");
    runtime::Options options = reports_.engine_options();
    options.cancelled = [this] {
      return reloader_ ? reloader_->is_abandoning()
                       : is_all_or_nothing() && supervisor_.wants_stop();
    };
    options.wall_clock = wall_clock_;
    if (checkpointer_) {
      options.stream_store = checkpointer_->stores().streams;
      options.table_store = checkpointer_->stores().tables;
    }
    options.text_form = io::text_form_for({.path = spec_.output, .format = spec_.format});
    session_.emplace(query_, reloader_ ? reloader_->first_opener() : inputs_.table_opener(query_),
                     std::move(options));
    // The keys of a later version are not known.
    if (!reloader_) {
      inputs_.skip_by_keys_of(*session_);
    }
  }

  void open_sources(std::span<const PortStart> starts = {}) {
    board_.await(Awaited::Sources, "its streams to be opened");
    sources_ = inputs_.open_ports(query_, starts);
    if (checkpointer_) {
      checkpointer_->check_sources(sources_);
    }
  }

  void open_sink(const KeptLengths& kept) {
    if (spec_.output_is_folder()) {
      auto folder = open_folder(job_, checkpointer_);
      folder_ = folder.get();
      sink_ = std::move(folder);
      return;
    }
    const io::WriteRequest request{.path = spec_.output,
                                   .format = spec_.format,
                                   .columns = query_.output(),
                                   .atomic = is_all_or_nothing(),
                                   .resume_at = writes_to_file(spec_) ? kept.output : std::nullopt,
                                   .escape_formulas = spec_.escape_formulas,
                                   .threads = spec_.threads,
                                   .host = inputs_.host()};
    sink_ = transactions() != nullptr ? io::kafka::open_sink_within(*transactions(), request)
                                      : io::open_output(request);
  }

  void open_outputs(const KeptLengths& kept) {
    inputs_.finish_start();
    clock_.emplace(supervisor_.on_start(is_bounded_));
    if (wall_clock_ && !is_bounded_) {
      wall_clock_->follow(system_time());
      engine().set_clock(0);
    }
    board_.await(Awaited::Output, "its output to be opened");
    open_sink(kept);
    board_.await(Awaited::Gate, "its build sides to load");
    if (checkpointer_ && !checkpointer_->has_checkpoint()) {
      checkpointer_->mark_start(*sink_, reports_);
    }
    if (!spec_.record.empty()) {
      recorder_.emplace(spec_.record, query_, wall_clock_.get(), job_.patience);
    }
    monitor_.emplace(job_, board_, engine(), sources_.by_port, [this] {
      return reloader_ ? reloader_->statuses() : std::vector<TableStatus>();
    });
    scheduler_.emplace(engine(), sources_.by_port, *clock_, static_cast<Listener&>(*this));
    if (checkpointer_) {
      schedule_.emplace(CheckpointSchedule::Setting{.checkpointer = *checkpointer_,
                                                    .parts = checkpoint_parts(),
                                                    .clock = *clock_,
                                                    .board = board_,
                                                    .is_urgent = start_cannot_be_repeated(),
                                                    .on_saved = on_checkpoint_});
    }
  }

  /// Until a checkpoint holds the place that `latest` found, a restart would skip further. Nor
  /// would it know which rotated files are older than the job, or have the same snapshot.
  bool start_cannot_be_repeated() const {
    const auto seeks = [&](const runtime::Port& port) { return skips_history(query_, port); };
    return std::ranges::any_of(query_.ports(), seeks) || spec_.follow || !sources_.can_save();
  }

  Outcome stream() {
    const bool finished = scheduler_->run();
    stop_reloading();
    tell_of_reloads();
    if (!finished && is_all_or_nothing()) {
      throw runtime::Cancelled{};
    }
    supervisor_.before_output();
    if (schedule_) {
      schedule_->save_last();
    }
    if (!finished && query_.has_sequel()) {
      warn_of_lost_summary();
    }
    if (recorder_ && !finished) {
      recorder_->mark_stop();
    }
    // The output comes last: once it has appeared, nothing is left that could fail.
    flush_logs();
    monitor_->write_metrics();
    if (finished && schedule_ && !schedule_->can_save()) {
      release_unsaved_output();
    }
    board_.use_output([&] { sink_->finish(); });
    reports_.finish();
    // Only a group may move past the last checkpoint, since it keeps its own place.
    const std::optional<std::string> position = scheduler_->position(0);
    if (position && inputs_.driving_is_shared(query_)) {
      sources_.by_port[0]->commit(*position);
    }
    // A stop is the usual end of a live job, but leaves a bounded one unfinished.
    return finished || (!is_bounded_ && query_.stages().waits_for_end.empty())
               ? Outcome::Complete
               : Outcome::Unfinished;
  }

  /// A LIMIT may end a job where no checkpoint can be taken, and so none will cover its rows.
  void release_unsaved_output() {
    if (folder_ != nullptr) {
      folder_->release_pending(folder_->secure_pending().size());
    }
    if (transactions() != nullptr) {
      checkpointer_->commit_without_save(checkpoint_parts());
    }
  }

  void warn_of_lost_summary() {
    if (!engine().can_save() || !checkpointer_) {
      const bool has_windows = has_time_windows();
      supervisor_.warn(has_windows ? "stopped without the windows that were still open"
                                   : "stopped before the input ended, so the result is not whole",
                       has_windows ? "with --checkpoint, the next run goes on with them" : "");
    }
  }

  /// Saves what a person needs to see what happened. The first failure is the one to report, so
  /// each of these steps may fail in silence.
  void wind_up_after_failure() {
    const auto attempt = [](const auto& step) {
      try {
        step();
      } catch (...) {  // NOLINT(bugprone-empty-catch)
      }
    };
    supervisor_.before_output();
    if (schedule_) {
      attempt([&] { schedule_->end_save(); });
    }
    if (transactions() == nullptr) {
      attempt([&] { reports_.flush(); });
      attempt([&] { reports_.sync_topics(); });
    }
    if (has_output_ && transactions() == nullptr) {
      attempt([&] { is_all_or_nothing() ? sink_->flush() : sink_->finish(); });
    }
    if (recorder_) {
      attempt([&] { recorder_->mark_stop(); });
    }
    attempt([&] { flush_logs(); });
    attempt([&] { monitor_->write_metrics(); });
  }

  void flush_logs() {
    reports_.flush();
    if (recorder_) {
      recorder_->flush();
    }
  }

  /// For a consumer group, whose offsets move between checkpoints too.
  void secure_output() {
    board_.use_output([&] {
      sink_->sync();
      reports_.sync();
    });
  }

  Checkpointer::Parts checkpoint_parts() {
    return {engine(), *scheduler_, sources_.by_port, *sink_, reports_, folder_};
  }

  void note_news() {
    if (schedule_) {
      schedule_->note_news();
    }
  }

  void on_output(const Batch& batch) override {
    supervisor_.before_output();
    has_output_ = true;
    note_news();
    monitor_->show_gate();
    board_.use_output([&] { sink_->write(batch); });
    monitor_->tick(clock_->now());
  }

  void on_pause() override {
    if (!is_bounded_) {
      board_.use_output([&] {
        sink_->flush();
        flush_logs();
      });
    }
  }

  void on_wait(const std::string& awaited, int64_t waited) override {
    supervisor_.on_wait(awaited, waited);
  }

  void on_warning(const std::string& message) override { supervisor_.warn(message, {}); }

  void on_applied(size_t port, const runtime::Event& event, size_t begin, size_t end) override {
    // A resumed source repeats its signals, and they change nothing that is worth saving.
    using enum runtime::EventKind;
    if (std::ranges::contains(std::array{Rows, Watermark, Truncate, Malformed}, event.kind)) {
      note_news();
    }
    board_.note_applied(port, event, begin, end);
    reports_.watch_unavailable(engine(), port, event);
    if (recorder_) {
      recorder_->record(port, event, begin, end);
    }
  }

  void on_clock(int64_t now, bool due) override {
    if (due) {
      note_news();
    }
    if (recorder_) {
      recorder_->set_clock(now, due);
    }
  }

  std::optional<int64_t> between_events(int64_t now) override {
    tell_of_reloads();
    monitor_->show_gate();
    if (now >= next_second_) {
      next_second_ = now + runtime::kSecond;
      monitor_->show_wait(*scheduler_);
      // Input that never pauses must not hold a few rows back for ever.
      on_pause();
      if (spec_.output_is_stdout() && stdout_has_no_reader()) {
        throw io::OutputClosed{};
      }
    }
    const int64_t next_roll = folder_ != nullptr ? folder_->roll_by_age(now) : INT64_MAX;
    return std::min({next_second_, monitor_->tick(now), next_roll,
                     schedule_ ? schedule_->tend(now) : INT64_MAX});
  }

  bool wants_stop() override { return supervisor_.wants_stop(); }

  BoundJob& job_;
  Board& board_;
  std::function<void()> on_checkpoint_;
  const JobSpec& spec_;
  Supervisor& supervisor_;
  Inputs& inputs_;
  const driver::Query& query_;
  RowReports reports_;
  std::shared_ptr<runtime::WallClock> wall_clock_;
  std::optional<Checkpointer> checkpointer_;
  /// Of a live job. The session's sources may refer to it.
  std::optional<Reloader> reloader_;
  std::optional<driver::Session> session_;
  Sources sources_;
  std::optional<runtime::SystemClock> clock_;
  std::unique_ptr<io::Sink> sink_;
  /// The sink, if it is a folder.
  io::FolderSink* folder_ = nullptr;
  std::optional<Recorder> recorder_;
  std::optional<Monitor> monitor_;
  std::optional<runtime::Scheduler> scheduler_;
  /// With `checkpointer_`, once the outputs are open.
  std::optional<CheckpointSchedule> schedule_;

  bool is_bounded_ = false;
  bool has_output_ = false;
  int64_t next_second_ = runtime::kSecond;
};

}  // namespace

Outcome run_once(BoundJob& job, Board& board, std::function<void()> on_checkpoint) {
  return Runner(job, board, std::move(on_checkpoint)).run();
}

}  // namespace tenon::job
