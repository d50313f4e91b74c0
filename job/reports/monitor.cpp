#include "job/reports/monitor.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "job/files/files.h"
#include "job/spec/wording.h"

namespace tenon::job {

int64_t Monitor::tick(int64_t now) {
  if (now >= next_metrics_) {
    next_metrics_ = now + runtime::kSecond;
    write_metrics();
  }
  if (!job_.supervisor.wants_progress()) {
    return next_metrics_;
  }
  if (now >= next_progress_) {
    next_progress_ = now + kProgressInterval;
    report_progress();
  }
  return std::min(next_metrics_, next_progress_);
}

void Monitor::write_metrics() const {
  const std::string& path = job_.spec.metrics;
  if (path.empty() && !board_.is_watched()) {
    return;
  }
  show_gate();
  board_.publish(engine_.metrics(), tables_ ? tables_() : std::vector<TableStatus>());
  if (!path.empty()) {
    const Snapshot now = board_.snapshot();
    replace_file(path, path.ends_with(".prom") ? now.to_prometheus() : now.to_json() + '\n',
                 job_.patience);
  }
}

void Monitor::show_gate() const {
  if (board_.is_watched() && !board_.is_ready() && engine_.gate_open()) {
    board_.await(Awaited::Nothing);
    board_.publish(engine_.metrics(), tables_ ? tables_() : std::vector<TableStatus>());
    board_.set_ready();
  }
}

void Monitor::show_wait(const runtime::Scheduler& scheduler) const {
  if (!board_.is_watched()) {
    return;
  }
  // In the order of Wait::Kind.
  constexpr std::array kKinds = {Awaited::Gate, Awaited::Watermark, Awaited::Match};
  std::string awaited = scheduler.awaited();
  Awaited kind = Awaited::Nothing;
  if (!awaited.empty()) {
    const std::optional<runtime::Wait> wait = engine_.waiting_for();
    kind = wait ? kKinds[std::to_underlying(wait->kind)] : Awaited::CatchUp;
  }
  board_.await(kind, std::move(awaited));
}

void Monitor::report_progress() const {
  const std::optional<runtime::Wait> wait = engine_.waiting_for();
  if (wait && wait->kind == runtime::Wait::Kind::Gate) {
    job_.supervisor.on_progress("waiting for " + wait->description,
                                sources_[wait->port]->progress());
    return;
  }
  const runtime::Metrics metrics = engine_.metrics();
  job_.supervisor.on_progress(
      fmt::format("{} in, {} out", counted(metrics.rows_in, "row"), grouped(metrics.rows_out)),
      sources_[0]->progress());
}

}  // namespace tenon::job
