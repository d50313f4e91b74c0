#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "runtime/engine.h"
#include "tools/cli/console.h"

namespace tenon::cli {

/// Shows how a run is going: the `--metrics` file, and the progress bar.
class Monitor {
 public:
  /// `metrics_path` may be empty. The engine and its sources must outlive the monitor.
  Monitor(const runtime::Engine& engine, std::span<runtime::Source* const> sources,
          std::string metrics_path, bool shows_progress);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() { erase_progress(); }

  /// Does what is due, and returns the time at which something is due next.
  int64_t tick(int64_t now);
  void write_metrics() const;
  /// For good: rows are about to be written to the same terminal.
  void hide_progress();

 private:
  void draw_progress() const;

  const runtime::Engine& engine_;
  std::span<runtime::Source* const> sources_;
  std::string metrics_path_;
  bool shows_progress_;
  int64_t next_metrics_ = 0;
  int64_t next_progress_ = kProgressDelay;
};

}  // namespace tenon::cli
