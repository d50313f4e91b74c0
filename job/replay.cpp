#include "job/replay.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "common/machine.h"
#include "connectors/formats/lines/json_rows.h"
#include "job/guards/path_guard.h"
#include "job/recording/scripted_streams.h"
#include "job/reports/row_reports.h"
#include "runtime/scheduler/scheduler.h"

namespace tenon::job {
namespace {

using Kind = ReplayLine::Kind;

constexpr size_t kPrintBytes = size_t{64} << 10;

class Replay final : runtime::Listener {
 public:
  Replay(const JobSpec& spec, Supervisor& supervisor, Printer print,
         std::vector<ReplayLine> declarations, const ReplayLine& start)
      : declarations_(std::move(declarations)),
        job_(spec, supervisor,
             [&](Inputs& inputs) {
               Environment environment = replay_environment(inputs, declarations_, supervisor);
               environment.now = start.started_at;
               environment.writes_json = true;
               return environment;
             }),
        streams_(job_.query, job_.inputs, declarations_),
        reports_(job_),
        stores_(job_.open_snapshot_stores()),
        rows_(job_.query.output()),
        print_(std::move(print)),
        prints_each_line_(spec.events == "-"),
        clock_zero_(start.is_clock_fixed
                        ? std::nullopt
                        : std::optional(start.clock_zero.value_or(start.started_at))) {
    guard_outputs(spec, job_.query, job_.inputs);
    reports_.open();
    session_ = new_session();
    scheduler_.emplace(session_->engine(), streams_.sources(), clock_,
                       static_cast<Listener&>(*this));
  }

  /// `line` is the first that is no declaration.
  void play(std::optional<ReplayLine> line, ReplayReader& reader) {
    try {
      scheduler_->settle();
      for (; line && line->kind != Kind::Stop; line = reader.next()) {
        apply(std::move(*line));
        scheduler_->settle();
        if (prints_each_line_) {
          flush();
        }
      }
      if (!line) {
        end_streams();
      }
    } catch (const Error&) {
      flush();
      throw;
    }
    flush();
    reports_.finish();
  }

 private:
  std::unique_ptr<driver::Session> new_session() {
    runtime::Options options = reports_.engine_options();
    if (session_ && options.on_reject) {
      // The rejects of the tables were written when they were first loaded.
      options.on_reject = [this, report = options.on_reject](const runtime::Reject& reject) {
        if (!is_restarting_) {
          report(reject);
        }
      };
    }
    options.stream_store = stores_.streams;
    options.table_store = stores_.tables;
    options.wall_clock = job_.query.new_wall_clock();
    auto session = std::make_unique<driver::Session>(job_.query,
                                                     job_.inputs.table_opener(job_.query), options);
    if (options.wall_clock && clock_zero_) {
      options.wall_clock->follow(*clock_zero_);
      options.wall_clock->set(clock_.now());
    }
    return session;
  }

  void apply(ReplayLine line) {
    switch (line.kind) {
      case Kind::Event:
        line.event.arrived = line.waited_ms.transform(
            [&](int64_t waited) { return clock_.now() - (waited * runtime::kMillisecond); });
        return streams_.push(std::move(line));
      case Kind::Clock:
        return set_clock(line);
      case Kind::Echo:
        return put("echo", line.json);
      case Kind::Metrics:
        return put("metrics", runtime::to_json(session_->engine().metrics()));
      case Kind::Restart:
        return restart();
      case Kind::Reloaded:
        return job_.supervisor.warn(
            fmt::format(
                "{}, {}: the run had reloaded \"{}\" by here, but a replay has one version of it",
                line.place.source, line.place.position, line.stream),
            {});
      default:
        throw line.error("a declaration or started_at must come before every other line");
    }
  }

  void set_clock(const ReplayLine& line) {
    const int64_t now = line.clock_ms * runtime::kMillisecond;
    if (now < clock_.now()) {
      throw line.error(fmt::format("the clock goes back from {} to {}",
                                   clock_.now() / runtime::kMillisecond, line.clock_ms));
    }
    clock_.set(now);
  }

  void restart() {
    std::string saved;
    session_->engine().save([&](std::string_view bytes) { saved += bytes; }, {});

    // The old engine lives until the new one has its state, and must not count against it.
    job_.start_budget();
    is_restarting_ = true;
    std::unique_ptr<driver::Session> fresh = new_session();
    is_restarting_ = false;
    fresh->engine().set_clock(clock_.now());
    std::string_view rest = saved;
    fresh->engine().restore([&](std::span<char> buffer) {
      const size_t count = rest.copy(buffer.data(), buffer.size());
      rest.remove_prefix(count);
      return count;
    });
    stores_.tidy_up();
    scheduler_->switch_engine(fresh->engine());
    session_ = std::move(fresh);
  }

  void end_streams() {
    using enum runtime::Port::Kind;
    for (const runtime::Port::Kind kind : {Build, TwoWay, Driving}) {
      streams_.end(kind);
      scheduler_->settle();
    }
  }

  void put(std::string_view key, std::string_view json) {
    pending_ += fmt::format("{{\"{}\":{}}}\n", key, json);
    if (pending_.size() >= kPrintBytes) {
      flush();
    }
  }

  void flush() {
    print_(std::exchange(pending_, {}));
    reports_.flush();
  }

  void on_output(const Batch& batch) override {
    std::string json;
    for (size_t row = 0; row < batch.rows; ++row) {
      json.clear();
      rows_.append(batch, row, json);
      put("row", json);
    }
  }

  void on_wait(const std::string& awaited, int64_t waited) override {
    job_.supervisor.on_wait(awaited, waited);
  }

  void on_applied(size_t port, const runtime::Event& event, size_t /*begin*/,
                  size_t /*end*/) override {
    reports_.watch_unavailable(session_->engine(), port, event);
  }

  std::vector<ReplayLine> declarations_;
  BoundJob job_;
  ScriptedStreams streams_;
  RowReports reports_;
  io::Stores stores_;
  io::JsonRows rows_;
  Printer print_;
  bool prints_each_line_;
  std::optional<int64_t> clock_zero_;
  bool is_restarting_ = false;
  runtime::ScriptedClock clock_;
  std::unique_ptr<driver::Session> session_;
  std::optional<runtime::Scheduler> scheduler_;
  std::string pending_;
};

}  // namespace

void replay(const JobSpec& spec, Supervisor& supervisor, Printer print) {
  ReplayReader reader(spec.events);
  std::vector<ReplayLine> declarations;
  std::optional<ReplayLine> line = reader.next();
  ReplayLine start{.started_at = system_time()};
  for (; line && line->kind >= Kind::Declare; line = reader.next()) {
    (line->kind == Kind::Start ? start : declarations.emplace_back()) = std::move(*line);
  }
  Replay(spec, supervisor, std::move(print), std::move(declarations), start)
      .play(std::move(line), reader);
}

}  // namespace tenon::job
