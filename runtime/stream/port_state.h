#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/text/calendar.h"
#include "runtime/stream/spec.h"

namespace tenon::runtime {

inline int64_t saturated(Int128 value) {
  return static_cast<int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX));
}

/// A time in steps of which `to` make a microsecond, and not `from`. It rounds down, and the two
/// ends of time stay what they are.
inline int64_t rescaled(int64_t time, int64_t from, int64_t to) {
  if (from == to || time == INT64_MIN || !is_finite_timestamp(time)) {
    return time;
  }
  return to > from ? saturated(Int128{time} * (to / from)) : floor_div(time, from / to);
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
  /// The place of the row that last moved the watermark, if that is known.
  std::string moved_by;

  /// With `end` as infinity.
  int64_t horizon() const { return ended ? INT64_MAX : watermark; }
};

/// `watermark` is the one before the row.
inline bool jumps_ahead(const PortSpec& spec, int64_t time, int64_t watermark) {
  return spec.max_time_jump && watermark != PortState::kNoWatermark &&
         Int128{time} - watermark > *spec.max_time_jump;
}

/// The watermark after a row, given the one before it.
inline int64_t watermark_after(const PortSpec& spec, const Event& event, size_t row,
                               int64_t before) {
  if (!spec.time_column || !event.moves_watermark) {
    return before;
  }
  const Column& times = event.batch.columns[*spec.time_column];
  return times.is_null(row) || jumps_ahead(spec, times.at<int64_t>(row), before)
             ? before
             : std::max(before, saturated(Int128{times.at<int64_t>(row)} - spec.delay));
}

/// Adds the task's early rows to those that it skips, and if `drops_late` its late ones.
void find_untimely_rows(const PortSpec& spec, const PortState& port, bool drops_late, Task& task);

/// `orders.csv, line 3`; empty if the event has no origin.
std::string place_text(const Event& event, size_t row);

std::string time_text(int64_t time, int64_t ticks = 1);

}  // namespace tenon::runtime
