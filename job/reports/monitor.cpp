#include "job/reports/monitor.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "job/files/files.h"

namespace tenon::cli {

Monitor::Monitor(const runtime::Engine& engine, std::span<runtime::Source* const> sources,
                 std::string metrics_path, bool shows_progress)
    : engine_(engine),
      sources_(sources),
      metrics_path_(std::move(metrics_path)),
      shows_progress_(shows_progress && isatty(STDERR_FILENO) == 1) {}

int64_t Monitor::tick(int64_t now) {
  if (now >= next_metrics_) {
    next_metrics_ = now + runtime::kSecond;
    write_metrics();
  }
  if (!shows_progress_) {
    return next_metrics_;
  }
  if (now >= next_progress_) {
    next_progress_ = now + kProgressInterval;
    draw_progress();
  }
  return std::min(next_metrics_, next_progress_);
}

void Monitor::write_metrics() const {
  if (metrics_path_.empty()) {
    return;
  }
  const runtime::Metrics metrics = engine_.metrics();
  replace_file(metrics_path_, metrics_path_.ends_with(".prom") ? runtime::to_prometheus(metrics)
                                                               : runtime::to_json(metrics) + '\n');
}

void Monitor::hide_progress() {
  shows_progress_ = false;
  erase_progress();
}

void Monitor::draw_progress() const {
  const std::optional<runtime::Wait> wait = engine_.waiting_for();
  if (wait && wait->kind == runtime::Wait::Kind::Gate) {
    show_progress("waiting for " + wait->description, sources_[wait->port]->progress());
    return;
  }
  const runtime::Metrics metrics = engine_.metrics();
  show_progress(
      fmt::format("{} in, {} out", counted(metrics.rows_in, "row"), grouped(metrics.rows_out)),
      sources_[0]->progress());
}

}  // namespace tenon::cli
