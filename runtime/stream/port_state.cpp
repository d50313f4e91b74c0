#include "runtime/stream/port_state.h"

#include <fmt/format.h>

#include "common/text/convert.h"

namespace tenon::runtime {
namespace {

/// A watermark as the rows of an event move it.
struct Tide {
  const Event& event;
  int64_t watermark;
  std::string moved_by;
  /// Its place is looked up only if it is asked for.
  std::optional<size_t> mover;

  void rise_to(int64_t after, size_t row) {
    if (after > watermark) {
      watermark = after;
      mover = row;
    }
  }

  const std::string& cause() {
    if (mover) {
      moved_by = place_text(event, *std::exchange(mover, std::nullopt));
    }
    return moved_by;
  }
};

bool has_passed(const PortSpec& spec, int64_t time, int64_t watermark) {
  if (!spec.windows) {
    return time < watermark;
  }
  return spec.windows->end_after(spec.ticks == 1 ? time : micros_of_nanos(time)) <=
         rescaled(watermark, spec.ticks, 1);
}

}  // namespace

std::string time_text(int64_t time, int64_t ticks) {
  return format_value(ticks == 1 ? TypeId::Timestamp : TypeId::TimestampNs,
                      Datum::of(std::max(time, -INT64_MAX)));
}

std::string place_text(const Event& event, size_t row) {
  if (event.origin == nullptr) {
    return {};
  }
  const Place place = event.origin->place_of(row);
  return place.source + ", " + place.position;
}

void find_untimely_rows(const PortSpec& spec, const PortState& port, bool drops_late, Task& task) {
  if (!spec.time_column || (!drops_late && !spec.max_time_jump)) {
    return;
  }
  const Event& event = *task.event;
  std::vector<SetAside>& skipped = task.skipped;
  const Column& times = event.batch.columns[*spec.time_column];
  const std::string& name = spec.port.columns[*spec.time_column].name;
  const size_t invalid = skipped.size();
  Tide tide{event, port.watermark, port.moved_by};
  for (size_t row = task.begin; row < task.end; ++row) {
    if (times.is_null(row)) {
      continue;
    }
    const auto time = times.at<int64_t>(row);
    const bool is_late = drops_late && has_passed(spec, time, tide.watermark);
    const bool is_early = event.moves_watermark ? jumps_ahead(spec, time, tide.watermark)
                                                : std::ranges::binary_search(event.early_rows, row);
    if (is_late || is_early) {
      skipped.push_back({.row = row,
                         .reason = fmt::format("{}: {} is {}, and the watermark {}",
                                               is_early ? "past max_time_jump" : "late", name,
                                               time_text(time, spec.ticks),
                                               time_text(tide.watermark, spec.ticks)),
                         .late = !is_early,
                         .early = is_early,
                         .cause = is_early ? "" : tide.cause()});
    }
    tide.rise_to(watermark_after(spec, event, row, tide.watermark), row);
  }
  if (invalid > 0) {
    std::ranges::stable_sort(skipped, {}, &SetAside::row);
    const auto repeats = std::ranges::unique(skipped, {}, &SetAside::row);
    skipped.erase(repeats.begin(), repeats.end());
  }
}

}  // namespace tenon::runtime
