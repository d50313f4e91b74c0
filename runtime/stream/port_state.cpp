#include "runtime/stream/port_state.h"

#include <fmt/format.h>

#include "common/text/convert.h"

namespace tenon::runtime {

std::string time_text(int64_t time) {
  return format_value(TypeId::Timestamp, Datum::of(std::max(time, -INT64_MAX)));
}

void find_late_rows(const PortSpec& spec, int64_t watermark, Task& task) {
  if (!spec.time_column) {
    return;
  }
  const Event& event = *task.event;
  std::vector<SetAside>& skipped = task.skipped;
  const Column& times = event.batch.columns[*spec.time_column];
  const std::string& name = spec.port.columns[*spec.time_column].name;
  const size_t invalid = skipped.size();
  for (size_t row = task.begin; row < task.end; ++row) {
    if (!times.is_null(row) && times.at<int64_t>(row) < watermark) {
      skipped.push_back({row,
                         fmt::format("late: {} is {}, and the watermark {}", name,
                                     time_text(times.at<int64_t>(row)), time_text(watermark)),
                         true});
    }
    watermark = watermark_after(spec, event, row, watermark);
  }
  if (invalid > 0) {
    std::ranges::stable_sort(skipped, {}, &SetAside::row);
    const auto repeats = std::ranges::unique(skipped, {}, &SetAside::row);
    skipped.erase(repeats.begin(), repeats.end());
  }
}

}  // namespace tenon::runtime
