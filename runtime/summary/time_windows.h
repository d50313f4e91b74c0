#pragma once

#include <map>

#include "runtime/stream/spec.h"
#include "runtime/summary/grouper.h"

namespace tenon::runtime {

/// A grouping of which one key is the start of a window of time. It gives the groups of a window
/// once no more rows can fall into it, window by window in order of time.
class TimeWindows final : public Collector {
 public:
  /// `start_column` is that key among the inputs.
  TimeWindows(const GroupCode& code, Workspace& workspace, size_t start_column, WindowGrid grid)
      : code_(code), workspace_(workspace), start_column_(start_column), grid_(grid) {}

  void take(const Batch& rows) override;
  /// Closes the windows that end by `time`.
  void close_until(int64_t time) { closed_until_ = std::max<Int128>(closed_until_, time); }
  void close_all() { closed_until_ = kNoTime; }
  /// Of the windows that are closed. It may be asked between any two `take`.
  std::optional<Batch> next() override;

  /// Whether it has given a part of a window, so that it cannot be saved.
  bool is_mid_window() const { return is_mid_window_; }
  void save(CheckpointWriter& writer) const;
  void restore(CheckpointReader& reader);

 private:
  /// Stands for the end of the window whose start is NULL, which no watermark reaches.
  static constexpr Int128 kNoTime = Int128{INT64_MAX} + 1;

  Grouper& window_until(Int128 end);

  const GroupCode& code_;
  Workspace& workspace_;
  size_t start_column_;
  WindowGrid grid_;
  /// By their ends.
  std::map<Int128, Grouper> open_;
  Int128 closed_until_ = INT64_MIN;
  bool is_mid_window_ = false;
};

}  // namespace tenon::runtime
