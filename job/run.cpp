#include <algorithm>
#include <memory>
#include <optional>

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "connectors/output.h"
#include "job/checkpoint/checkpointer.h"
#include "job/guards/path_guard.h"
#include "job/guards/topic_guard.h"
#include "job/inputs/inputs.h"
#include "job/recording/recorder.h"
#include "job/reports/monitor.h"
#include "job/reports/row_reports.h"
#include "runtime/scheduler/scheduler.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/cli/signals.h"

namespace tenon::cli {
namespace {

bool stdout_has_no_reader() {
  pollfd watched{.fd = STDOUT_FILENO};
  return ::poll(&watched, 1, 0) > 0 && (watched.revents & POLLERR) != 0;
}

bool stdout_is_pipe() {
  struct stat status{};
  return ::fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

/// One `tenon run`, from the checks before it to its last checkpoint.
class Job final : runtime::Listener {
 public:
  Job(const Arguments& arguments, const Script& script)
      : arguments_(arguments),
        inputs_(arguments, script),
        query_(script.sql, inputs_.environment()),
        reports_(arguments) {}

  int run() {
    check();
    load();
    open_outputs();
    try {
      return stream();
    } catch (const runtime::Cancelled&) {
      wind_up_after_failure();
      return stopped_exit_code();
    } catch (...) {
      wind_up_after_failure();
      throw;
    }
  }

 private:
  const runtime::Engine& engine() const { return session_->engine(); }
  /// Such a job has no use for part of its result, so its output appears whole or not at all.
  bool is_all_or_nothing() const { return is_bounded_ && !checkpointer_; }

  void check() {
    inputs_.check_use(query_);
    guard_outputs(arguments_, query_, inputs_);
    inputs_.check_ports(query_);
    guard_topics(arguments_, query_, inputs_);
    inputs_.on_securing_output([this] { secure_output(); });
    is_bounded_ = inputs_.are_bounded(query_);
    if (!arguments_.checkpoint.empty()) {
      checkpointer_.emplace(arguments_);
    }
    check_outputs_can_be_created(arguments_);
    if (!arguments_.misses.empty() && query_.ports().back().kind == runtime::Port::Kind::TwoWay) {
      warn("--misses has no lines for the two-way join itself",
           "under LEFT JOIN its misses are the rows with NULLs");
    }
  }

  /// Brings the engine to where the run begins. A restart changes no file until all is known good.
  void load() {
    const bool resumes = checkpointer_ && checkpointer_->has_checkpoint();
    if (!resumes) {
      // Opened first: a stream's history is what it holds when the job starts.
      open_sources();
      reports_.open();
    }
    runtime::Options options = reports_.engine_options();
    options.cancelled = [this] { return is_all_or_nothing() && stop_signal() != 0; };
    session_.emplace(query_, inputs_.table_opener(query_), std::move(options));
    if (resumes) {
      checkpointer_->restore(engine(), inputs_.driving_is_shared(query_));
      open_sources(checkpointer_->note().positions);
      close_ended_sides(*session_, sources_);
      reports_.open(checkpointer_->note().rejects.length, checkpointer_->note().misses.length);
    }
    has_news_ = !resumes;
  }

  void open_sources(std::span<const std::optional<std::string>> positions = {}) {
    sources_ = inputs_.open_ports(query_, positions);
    if (checkpointer_) {
      checkpointer_->check_sources(query_, sources_, inputs_);
    }
  }

  void open_outputs() {
    // Until here a signal may simply kill, since there is nothing to flush or to remove.
    clock_.emplace(catch_stop_signals());
    erase_progress();
    sink_ =
        io::open_output({.path = arguments_.output,
                         .format = arguments_.format,
                         .columns = query_.output(),
                         .atomic = is_all_or_nothing(),
                         .resume_at = checkpointer_ ? checkpointer_->output_length() : std::nullopt,
                         .escape_formulas = arguments_.escape_formulas,
                         .threads = arguments_.threads,
                         .host = connector_host()});
    if (!arguments_.record.empty()) {
      recorder_.emplace(arguments_.record, query_);
    }
    rows_go_to_terminal_ = arguments_.output_is_stdout() && isatty(STDOUT_FILENO) == 1;
    // Rows that are piped on may well end up on the terminal, where a bar would garble them.
    const bool shows_progress = !arguments_.output_is_stdout() || !stdout_is_pipe();
    monitor_.emplace(engine(), sources_.by_port, arguments_.metrics,
                     shows_progress && (is_bounded_ || !rows_go_to_terminal_));
    scheduler_.emplace(engine(), sources_.by_port, *clock_, static_cast<Listener&>(*this));
    // Until a checkpoint holds the place that `latest` found, a restart would skip further.
    const bool seeks = std::ranges::any_of(
        query_.ports(), [&](const runtime::Port& port) { return skips_history(query_, port); });
    next_checkpoint_ = seeks ? 0 : arguments_.checkpoint_interval;
  }

  int stream() {
    const bool finished = scheduler_->run();
    if (!finished && is_all_or_nothing()) {
      throw runtime::Cancelled{};
    }
    monitor_->hide_progress();
    if (checkpointer_) {
      checkpoint();
    }
    if (recorder_ && !finished) {
      recorder_->mark_stop();
    }
    // The output comes last: once it has appeared, nothing is left that could fail.
    flush_logs();
    monitor_->write_metrics();
    sink_->finish();
    reports_.finish();
    if (const std::optional<std::string> position = scheduler_->position(0)) {
      sources_.by_port[0]->commit(*position);
    }
    // A signal is the usual end of a live job, but leaves a bounded one unfinished.
    return finished || !is_bounded_ ? 0 : stopped_exit_code();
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
    monitor_->hide_progress();
    if (has_output_) {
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
    sink_->sync();
    for (LogFile* log : {reports_.rejects(), reports_.misses()}) {
      if (log != nullptr) {
        log->sync();
      }
    }
  }

  void checkpoint() {
    if (has_news_ && engine().can_save()) {
      checkpointer_->save({engine(), *scheduler_, sources_.by_port, *sink_, reports_});
      has_news_ = false;
    }
  }

  void on_output(const Batch& batch) override {
    if (rows_go_to_terminal_) {
      monitor_->hide_progress();
    }
    has_output_ = true;
    has_news_ = true;
    sink_->write(batch);
    monitor_->tick(clock_->now());
  }

  void on_pause() override {
    if (!is_bounded_) {
      sink_->flush();
      flush_logs();
    }
  }

  void on_wait(const std::string& awaited, int64_t waited) override { note_wait(awaited, waited); }

  void on_applied(size_t port, const runtime::Event& event, size_t begin, size_t end) override {
    // A resumed source repeats its signals, and they change nothing that is worth saving.
    using enum runtime::EventKind;
    has_news_ |= event.kind == Rows || event.kind == Watermark || event.kind == Truncate ||
                 event.kind == Malformed;
    if (recorder_) {
      recorder_->record(port, event, begin, end);
    }
  }

  void on_clock(int64_t now, bool due) override {
    has_news_ |= due;
    if (recorder_) {
      recorder_->set_clock(now, due);
    }
  }

  std::optional<int64_t> between_events(int64_t now) override {
    if (now >= next_second_) {
      next_second_ = now + runtime::kSecond;
      // Input that never pauses must not hold a few rows back for ever.
      on_pause();
      if (arguments_.output_is_stdout() && stdout_has_no_reader()) {
        throw io::OutputClosed{};
      }
    }
    const int64_t next = std::min(next_second_, monitor_->tick(now));
    if (!checkpointer_ || !has_news_) {
      return next;
    }
    // One that falls due during the backfill is taken as soon as that ends.
    if (now >= next_checkpoint_ && engine().can_save()) {
      checkpoint();
      next_checkpoint_ = clock_->now() + arguments_.checkpoint_interval;
    }
    return next_checkpoint_ > now ? std::min(next, next_checkpoint_) : next;
  }

  bool wants_stop() override { return stop_signal() != 0; }

  const Arguments& arguments_;
  Inputs inputs_;
  driver::Query query_;
  RowReports reports_;
  std::optional<Checkpointer> checkpointer_;
  std::optional<driver::Session> session_;
  Sources sources_;
  std::optional<runtime::SystemClock> clock_;
  std::unique_ptr<io::Sink> sink_;
  std::optional<Recorder> recorder_;
  std::optional<Monitor> monitor_;
  std::optional<runtime::Scheduler> scheduler_;

  bool is_bounded_ = false;
  bool rows_go_to_terminal_ = false;
  bool has_output_ = false;
  /// Something has happened that the last checkpoint does not hold.
  bool has_news_ = false;
  int64_t next_second_ = runtime::kSecond;
  int64_t next_checkpoint_ = 0;
};

}  // namespace

int run(const Arguments& arguments, const Script& script) {
  return Job(arguments, script).run();
}

}  // namespace tenon::cli
