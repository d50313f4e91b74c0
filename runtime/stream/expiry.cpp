#include "runtime/stream/expiry.h"

#include <algorithm>
#include <functional>

#include "runtime/stream/packer.h"

namespace tenon::runtime {
namespace {

const RowField& field_of_column(const SideCode& code, size_t column) {
  const auto place = std::ranges::find(code.pipeline.columns, column);
  return code.layout.fields[code.column_fields[place - code.pipeline.columns.begin()]];
}

size_t bytes_of(const RowStore& rows, uint32_t row) {
  return rows.layout().stride + rows.loose_bytes_of(rows.at(row));
}

}  // namespace

Expiry::Expiry(KeyedTable& table, const ExpirySpec& spec, const PortSpec& own_port)
    : table_(table),
      reach_(spec.reach),
      time_(field_of_column(table.code(), *own_port.time_column)),
      columns_(own_port.port.columns.size()),
      keeps_unmarked_(spec.is_scanned),
      deadlines_(table.rows().account()),
      unreachable_(table.code().layout, table.rows().account()),
      unreachable_rows_(table.rows().account()) {
  table.order_by_time(time_, spec.timeline_rows);
}

void Expiry::make_room(size_t rows) {
  if (cache() != nullptr && deadlines_.size() > (2 * table_.rows().size()) + kFrame) {
    forget_evicted_rows();
  }
  reserve_more(deadlines_, rows);
  if (keeps_unmarked_) {
    unreachable_.room_to_add(rows);
    reserve_more(unreachable_rows_, rows);
  }
}

void Expiry::store(const PackedRow& change, bool marked) {
  const RowLayout& layout = table_.code().layout;
  const uint8_t flags = change.bytes[layout.flags];
  // A NULL key goes to the table all the same, which counts it.
  const bool is_timeless = !layout.is_valid(change.bytes, time_) && (flags & kNullKey) == 0;
  const uint32_t row = is_timeless ? 0 : table_.add(change);
  if (row == 0) {
    if (keeps_unmarked_ && (flags & kPassed) != 0) {
      unreachable_rows_.push_back(unreachable_.add(change.bytes));
    }
    return;
  }
  watch(row);
  if (marked) {
    table_.mark(row);
  }
}

int64_t Expiry::deadline_of(uint32_t row) const {
  return saturated(Int128{load<int64_t>(table_.rows().at(row) + time_.offset)} + reach_);
}

void Expiry::watch(uint32_t row) {
  deadlines_.emplace_back(deadline_of(row), row);
  std::ranges::push_heap(deadlines_, std::greater());
}

bool Expiry::is_current(const Deadline& deadline) const {
  const auto [time, row] = deadline;
  return (table_.rows().flags(row) & kChained) != 0 && deadline_of(row) == time;
}

void Expiry::forget_evicted_rows() {
  std::erase_if(deadlines_, [&](const Deadline& deadline) { return !is_current(deadline); });
  // In ascending order they are a heap.
  std::ranges::sort(deadlines_);
  deadlines_.erase(std::ranges::unique(deadlines_).begin(), deadlines_.end());
}

bool Expiry::is_due_on_disk(const PortState& prober) const {
  const std::optional<int64_t> time = cache() != nullptr ? cache()->earliest_due() : std::nullopt;
  const int64_t deadline = saturated(Int128{time.value_or(0)} + reach_);
  return time && (prober.ended || deadline < prober.watermark) &&
         (deadlines_.empty() || deadline < deadlines_.front().first);
}

bool Expiry::has_expired_row(const PortState& prober) const {
  return !deadlines_.empty() && (prober.ended || deadlines_.front().first < prober.watermark);
}

bool Expiry::is_due(const PortState& prober) const {
  return !unreachable_rows_.empty() || has_expired_row(prober) || is_due_on_disk(prober);
}

Batch Expiry::take(const PortState& prober, size_t most_rows, size_t most_bytes) {
  if (!unreachable_rows_.empty()) {
    return take_unreachable(most_rows, most_bytes);
  }
  if (is_due_on_disk(prober)) {
    const int64_t last_due = saturated(Int128{prober.watermark} - reach_ - 1);
    cache()->fetch_due(prober.ended ? INT64_MAX : std::max(last_due, *cache()->earliest_due()));
  }
  const RowStore& rows = table_.rows();
  std::vector<uint32_t> unmarked;
  for (size_t bytes = 0; unmarked.size() < most_rows && bytes < most_bytes &&
                         has_expired_row(prober) && !is_due_on_disk(prober);) {
    std::ranges::pop_heap(deadlines_, std::greater());
    const Deadline deadline = deadlines_.back();
    const uint32_t row = deadline.second;
    deadlines_.pop_back();
    // A row that was evicted and fetched again may be there twice.
    if (!is_current(deadline) || (!unmarked.empty() && unmarked.back() == row)) {
      continue;
    }
    if (keeps_unmarked_ && (rows.flags(row) & kMarked) == 0) {
      unmarked.push_back(row);
      bytes += bytes_of(rows, row);
    } else {
      table_.remove(row);
    }
  }
  Batch batch = unpack(rows, table_.code(), columns_, unmarked);
  for (const uint32_t row : unmarked) {
    table_.remove(row);
  }
  table_.publish();
  return batch;
}

Batch Expiry::take_unreachable(size_t most_rows, size_t most_bytes) {
  size_t count = 0;
  for (size_t bytes = 0;
       count < std::min(most_rows, unreachable_rows_.size()) && bytes < most_bytes; ++count) {
    bytes += bytes_of(unreachable_, unreachable_rows_[count]);
  }
  const auto taken = std::span(unreachable_rows_).first(count);
  Batch batch = unpack(unreachable_, table_.code(), columns_, taken);
  for (const uint32_t row : taken) {
    unreachable_.remove(row);
  }
  unreachable_rows_.erase(unreachable_rows_.begin(),
                          unreachable_rows_.begin() + static_cast<ptrdiff_t>(count));
  return batch;
}

}  // namespace tenon::runtime
