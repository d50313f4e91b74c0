#pragma once

#include "driver/backstage.h"
#include "runtime/summary/time_windows.h"

namespace tenon::driver {

/// One run of what a stage does with the output of its plan. It gives the stage's passed columns,
/// and then what it computes.
class Operation {
 public:
  Operation(Backstage& backstage, size_t stage);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  /// Whether it has rows to give only after the last `take`.
  bool blocks() const { return collector_ != nullptr && windows_ == nullptr; }
  /// Null unless it groups by windows of time.
  runtime::TimeWindows* windows() const { return windows_; }

  void take(const Batch& rows);
  std::optional<Batch> next();

 private:
  void report();

  Backstage& backstage_;
  size_t stage_;
  std::shared_ptr<const runtime::OperationCode> code_;
  runtime::Workspace workspace_;
  /// Without one, rows wait in `passing_`.
  std::unique_ptr<runtime::Collector> collector_;
  runtime::TimeWindows* windows_ = nullptr;
  std::deque<Batch> passing_;
  StageMetrics metrics_;
};

}  // namespace tenon::driver
