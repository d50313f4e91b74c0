#include "job/analyze/analysis.h"

#include <algorithm>

#include "job/reports/monitor.h"
#include "planner/lookup.h"
#include "planner/stages.h"
#include "runtime/scheduler/scheduler.h"

namespace tenon::job {
namespace {

constexpr size_t kKeysShown = 5;

struct Misses {
  decltype(JoinAnalysis::reasons) reasons;
  MissedKeys keys;
};

class Discarder final : public runtime::Listener {
 public:
  Discarder(Supervisor& supervisor, Monitor& monitor)
      : supervisor_(supervisor), monitor_(monitor) {}

  void on_output(const Batch& /*batch*/) override {}
  void on_wait(const std::string& awaited, int64_t waited) override {
    supervisor_.on_wait(awaited, waited);
  }
  std::optional<int64_t> between_events(int64_t now) override { return monitor_.tick(now); }
  bool wants_stop() override { return supervisor_.wants_stop(); }

 private:
  Supervisor& supervisor_;
  Monitor& monitor_;
};

uint64_t rows_out_of(plan::JoinKind kind, const runtime::JoinMetrics& metrics) {
  switch (kind) {
    case plan::JoinKind::Left:
      return metrics.matches + metrics.unmatched_probes;
    case plan::JoinKind::Semi:
      return metrics.probes - metrics.unmatched_probes;
    case plan::JoinKind::Anti:
      return metrics.unmatched_probes;
    default:
      return metrics.matches;
  }
}

JoinAnalysis analyze_join(const driver::Session& session, const runtime::JoinMetrics& metrics,
                          const Misses& misses) {
  JoinAnalysis join{.metrics = metrics,
                    .rows_out = metrics.matches,
                    .reasons = misses.reasons,
                    .missed_keys = misses.keys.ranked(),
                    .is_sampled = !misses.keys.is_complete()};
  if (const plan::Join* planned = plan::find_join(session.query().plan(), metrics.alias)) {
    join.rows_out = rows_out_of(plan::eventual_kind(*planned), metrics);
    join.near_misses =
        find_near_misses(session.engine(), metrics.alias, *planned, join.missed_keys);
  }
  join.missed_keys.resize(std::min(join.missed_keys.size(), kKeysShown));
  return join;
}

std::vector<StageAnalysis> analyze_stages(const driver::Session& session) {
  std::vector<StageAnalysis> stages;
  for (const driver::StageMetrics& metrics : session.stage_metrics()) {
    const plan::Plan& plan = session.query().stages().all[stages.size()].plan;
    StageAnalysis& stage = stages.emplace_back(metrics);
    for (const runtime::JoinMetrics& join : metrics.joins) {
      stage.joins.push_back({join, rows_out_of(plan::find_join(plan, join.alias)->kind, join)});
    }
  }
  return stages;
}

}  // namespace

Analysis analyze(BoundJob& job, driver::ExplainFormat format) {
  job.inputs.check_ports(job.query);
  std::map<std::string, Misses> misses;
  runtime::Options options = job.engine_options();
  options.profile = true;
  options.on_miss = [&](const runtime::Miss& miss) {
    Misses& of_join = misses[miss.join];
    ++of_join.reasons[{miss.reason, miss.conjunct}];
    if (!miss.key.empty()) {
      of_join.keys.add(miss);
    }
  };
  options.cancelled = [&] { return job.supervisor.wants_stop(); };

  Analysis analysis;
  runtime::SystemClock since_start;
  const Sources sources = job.inputs.open_ports(job.query);
  const driver::Session session(job.query, job.inputs.table_opener(job.query), options);
  job.inputs.finish_start();
  analysis.load_micros = since_start.now();

  runtime::SystemClock clock(job.supervisor.on_start(job.inputs.are_bounded(job.query)));
  Board board;
  Monitor monitor(job, board, session.engine(), sources.by_port);
  Discarder discarder(job.supervisor, monitor);
  try {
    analysis.was_stopped =
        !runtime::Scheduler(session.engine(), sources.by_port, clock, discarder).run();
  } catch (const runtime::Cancelled&) {
    analysis.was_stopped = true;
  }
  analysis.run_micros = clock.now();

  analysis.plan = session.explain(format);
  analysis.metrics = session.engine().metrics();
  for (const runtime::JoinMetrics& metrics : analysis.metrics.joins) {
    analysis.joins.push_back(analyze_join(session, metrics, misses[metrics.alias]));
  }
  analysis.stages = analyze_stages(session);
  if (!analysis.stages.empty()) {
    // The last stage has no operation to count its rows.
    driver::StageMetrics& last = analysis.stages.back().metrics;
    last.rows_in = last.rows_out = analysis.metrics.rows_out;
  }
  return analysis;
}

}  // namespace tenon::job
