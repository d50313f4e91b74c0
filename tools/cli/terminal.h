#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "job/spec/supervisor.h"

namespace tenon::cli {

/// Shows a job's warnings and progress on standard error, and stops it at a signal.
class Terminal final : public job::Supervisor {
 public:
  explicit Terminal(bool rows_go_to_stdout);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() override;

  void warn(std::string_view message, std::string_view hint) override;
  void inform(std::string_view message) override;
  void on_live() override;
  void on_wait(std::string_view awaited, int64_t waited) override;
  bool wants_progress() const override { return wants_progress_; }
  void on_progress(std::string_view label, std::optional<double> share) override;
  int on_start(bool is_bounded) override;
  int on_planned(bool can_reload) override;
  void before_output() override;
  bool wants_stop() const override;

 private:
  bool rows_are_piped_;
  bool rows_are_shown_;
  bool wants_progress_;
};

}  // namespace tenon::cli
