#include "job/reports/monitor.h"

#include <algorithm>
#include <optional>
#include <string>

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
  if (path.empty()) {
    return;
  }
  const runtime::Metrics metrics = engine_.metrics();
  const bool is_json = !path.ends_with(".prom");
  std::string text = is_json ? runtime::to_json(metrics) : runtime::to_prometheus(metrics);
  if (tables_) {
    (is_json ? add_to_json : add_to_prometheus)(tables_(), text);
  }
  replace_file(path, is_json ? text + '\n' : text, job_.patience);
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
