#include "runtime/summary/time_windows.h"

#include "common/invariant.h"

namespace tenon::runtime {

Grouper& TimeWindows::window_until(Int128 end) {
  return open_.try_emplace(end, code_, workspace_).first->second;
}

void TimeWindows::take(const Batch& rows) {
  const Column& starts = rows.columns[start_column_];
  std::map<Int128, std::vector<uint32_t>> by_window;
  auto last = by_window.end();
  for (uint32_t row = 0; row < rows.rows; ++row) {
    if (row == 0 || starts.is_null(row) || starts.is_null(row - 1) ||
        starts.at<int64_t>(row) != starts.at<int64_t>(row - 1)) {
      last =
          by_window
              .try_emplace(starts.is_null(row) ? kNoTime : grid_.end_after(starts.at<int64_t>(row)))
              .first;
    }
    last->second.push_back(row);
  }
  for (const auto& [end, own] : by_window) {
    invariant(end > closed_until_, "no row comes for a window that has closed");
    window_until(end).take(own.size() == rows.rows ? rows : copy_of_rows(rows, own));
  }
}

std::optional<Batch> TimeWindows::next() {
  for (; !open_.empty() && open_.begin()->first <= closed_until_; open_.erase(open_.begin())) {
    if (std::optional<Batch> groups = open_.begin()->second.next()) {
      is_mid_window_ = true;
      return groups;
    }
  }
  is_mid_window_ = false;
  return std::nullopt;
}

void TimeWindows::save(CheckpointWriter& writer) const {
  writer.number<uint64_t>(open_.size());
  for (const auto& [end, groups] : open_) {
    writer.number(end != kNoTime);
    writer.number(static_cast<int64_t>(std::min<Int128>(end, INT64_MAX)));
    groups.save(writer);
  }
}

void TimeWindows::restore(CheckpointReader& reader) {
  for (auto count = reader.number<uint64_t>(); count > 0; --count) {
    const auto has_time = reader.number<bool>();
    const auto end = reader.number<int64_t>();
    window_until(has_time ? end : kNoTime).restore(reader);
  }
}

}  // namespace tenon::runtime
