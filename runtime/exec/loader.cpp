#include "runtime/exec/loader.h"

#include <algorithm>

#include <poll.h>

#include "runtime/exec/cancellation.h"
#include "runtime/exec/crew.h"
#include "runtime/exec/disk_table_sink.h"
#include "runtime/exec/stopwatch.h"
#include "runtime/exec/table_sink.h"

namespace tenon::runtime {
namespace {

Event wait_for_event(Source& source, const Options& options) {
  constexpr int kPatienceMillis = 20;
  while (true) {
    if (std::optional<Event> event = source.poll()) {
      return std::move(*event);
    }
    check_cancelled(options);
    pollfd wake{source.wake_descriptor(), POLLIN, 0};
    poll(&wake, 1, wake.fd < 0 ? 1 : kPatienceMillis);
  }
}

class Loader {
 public:
  Loader(const RowRules& rules, const std::vector<std::shared_ptr<const SideCode>>& sides,
         const TableSet& probed, const Options& options)
      : rules_(rules),
        options_(options),
        work_(options.budget, Budget::Use::Work, "loading " + rules.relation) {
    const Account state(options.budget, Budget::Use::State, "storing " + rules.relation);
    std::vector<Pipeline> pipelines;
    pipelines.reserve(sides.size());
    for (const auto& code : sides) {
      sinks_.push_back(code->is_on_disk ? make_disk_table_sink(code, state, options)
                                        : std::make_unique<TableSink>(code, state, options));
      pipelines.push_back(sinks_.back()->pipeline());
    }
    route_.emplace(std::move(pipelines), probed, options);
  }

  LoadedTables load(Source& source) {
    while (wants_rows()) {
      const Event event = wait_for_event(source, options_);
      if (event.kind == EventKind::End) {
        break;
      }
      take(event, rows_read_ == 0 ? source.progress() : std::nullopt);
    }
    route_.reset();
    for (const auto& sink : sinks_) {
      TableCounters& counters = sink->table()->counters;
      counters.rows_read = rows_read_;
      counters.build_nanos = nanos_ / sinks_.size();
      const Stopwatch stopwatch(options_.profile, counters.build_nanos);
      sink->finish();
      loaded_.tables.push_back(sink->table());
    }
    return std::move(loaded_);
  }

 private:
  bool wants_rows() const { return std::ranges::any_of(sinks_, &LoadingSink::wants_rows); }

  /// `share` is that of the whole table, if this is its first batch.
  void take(const Event& event, std::optional<double> share) {
    const FaultReporter faults{rules_, options_, event, rows_read_};
    if (event.kind == EventKind::Malformed) {
      faults.report_malformed();
      ++loaded_.rejected_rows;
    } else if (event.kind == EventKind::Truncate) {
      throw Error(ErrorKind::Input,
                  rules_.relation + " is a table, but its input holds a truncation", {},
                  "declare it as a stream, and join table(...) of it");
    } else if (event.kind == EventKind::Rows) {
      constexpr double kLeastShare = 1e-6;
      const double expected =
          static_cast<double>(event.batch.rows) / std::clamp(share.value_or(1), kLeastShare, 1.0);
      for (const auto& sink : sinks_) {
        sink->expect(static_cast<size_t>(expected));
      }
      take_rows(faults);
      rows_read_ += event.batch.rows;
    }
  }

  void take_rows(const FaultReporter& faults) {
    const AccountScope scope(work_);
    const Stopwatch stopwatch(options_.profile, nanos_);
    Crew crew(*route_, options_.threads);
    for (size_t position = 0; position < faults.event.batch.rows && wants_rows();) {
      Task task = faults.task_from(position, faults.event.batch.rows);
      const size_t end = task.end;
      crew.start(std::move(task));
      // The LIMIT of one side ends the task, and the next goes on with the others.
      for (bool at_limit = false; position < end && !at_limit;) {
        const Piece piece = crew.pull();
        report(piece, faults);
        position = piece.reached;
        at_limit = piece.stopped_by(Status::Limit);
      }
    }
  }

  void report(const Piece& piece, const FaultReporter& faults) {
    for (const SetAside& row : piece.set_aside) {
      faults.report(row);
    }
    loaded_.rejected_rows += piece.set_aside.size();
    if (piece.stop && !piece.stopped_by(Status::Limit)) {
      std::rethrow_exception(faults.failure_for(*piece.stop));
    }
  }

  const RowRules& rules_;
  const Options& options_;
  Account work_;
  std::vector<std::unique_ptr<LoadingSink>> sinks_;
  std::optional<Route> route_;
  LoadedTables loaded_;
  uint64_t rows_read_ = 0;
  uint64_t nanos_ = 0;
};

}  // namespace

LoadedTables load_table(Source& source, const RowRules& rules,
                        const std::vector<std::shared_ptr<const SideCode>>& sides,
                        const TableSet& probed, const Options& options) {
  return Loader(rules, sides, probed, options).load(source);
}

}  // namespace tenon::runtime
