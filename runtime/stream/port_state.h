#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/stream/spec.h"

namespace tenon::runtime {

inline int64_t saturated(Int128 value) {
  return static_cast<int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX));
}

/// How far one stream has come.
struct PortState {
  /// The least value until it has one.
  static constexpr int64_t kNoWatermark = INT64_MIN;

  int64_t watermark = kNoWatermark;
  uint64_t rows = 0;
  /// When it last had a row or a higher watermark, or else its first event.
  int64_t last_progress = 0;
  bool heard = false;
  bool history_over = false;
  bool ended = false;
  /// ASOF has stopped waiting for it.
  bool idle = false;
  /// It ended before a restart, so more rows are no mistake.
  bool may_resume = false;

  /// With `end` as infinity.
  int64_t horizon() const { return ended ? INT64_MAX : watermark; }
};

/// The watermark after a row, given the one before it.
inline int64_t watermark_after(const PortSpec& spec, const Event& event, size_t row,
                               int64_t before) {
  if (!spec.time_column || !event.moves_watermark) {
    return before;
  }
  const Column& times = event.batch.columns[*spec.time_column];
  return times.is_null(row)
             ? before
             : std::max(before, saturated(Int128{times.at<int64_t>(row)} - spec.delay));
}

/// Adds the task's late rows to those that it skips.
void find_late_rows(const PortSpec& spec, int64_t watermark, Task& task);

std::string time_text(int64_t time);

}  // namespace tenon::runtime
