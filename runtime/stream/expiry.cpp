#include "runtime/stream/expiry.h"

#include <algorithm>

namespace tenon::runtime {
namespace {

constexpr size_t kMissesAtOnce = 16 * kFrame;

}  // namespace

TwoWay::TwoWay(const EngineSpec& spec, Streams& streams)
    : spec_(spec),
      streams_(streams),
      left_(make_half(true)),
      right_(make_half(false)),
      missed_rows_(left_.side.table().code().layout) {}

TwoWay::Half TwoWay::make_half(bool left) {
  Half half{*std::ranges::find_if(
      streams_.sides, [&](const StreamSide& side) { return (side.spec().port == 0) == left; })};
  if (half.side.spec().reach) {
    const SideCode& code = half.side.table().code();
    const auto column =
        std::ranges::find(code.pipeline.columns, *spec_.ports[half.side.spec().port].time_column);
    half.time = &code.layout.fields[code.column_fields[column - code.pipeline.columns.begin()]];
  }
  return half;
}

void TwoWay::store(size_t port, const Event& event, size_t begin, size_t end,
                   const std::vector<SetAside>& set_aside, const std::vector<bool>& matched) {
  Half& half = half_of(port);
  auto skipped = set_aside.begin();
  while (begin < end) {
    if (skipped != set_aside.end() && skipped->row == begin) {
      ++skipped;
      ++begin;
      continue;
    }
    // The probe has already computed all that packing does, so nothing traps.
    const size_t stop =
        std::min({end, begin + kFrame, skipped == set_aside.end() ? end : skipped->row});
    half.side.pack(event.batch, begin, stop - begin);
    for (size_t row = begin; row < stop; ++row) {
      store_row(half, half.side.packed(row - begin), !matched.empty() && matched[row]);
    }
    half.side.table().publish();
    begin = stop;
  }
}

void TwoWay::store_row(Half& half, const PackedRow& packed, bool matched) {
  ChangingTable& table = half.side.table();
  const RowLayout& layout = table.code().layout;
  const uint8_t flags = packed.bytes[layout.flags];
  const bool timeless = half.time != nullptr && !layout.is_valid(packed.bytes, *half.time);
  const uint32_t row = timeless && (flags & kNullKey) == 0 ? 0 : table.add(packed);
  if (row != 0) {
    schedule(half, row);
    if (matched) {
      table.mark(row);
    }
  } else if (half.side.spec().keeps_misses && (flags & kPassed) != 0) {
    missed_.push_back(missed_rows_.add(packed.bytes));
  }
}

void TwoWay::schedule(Half& half, uint32_t row) {
  if (half.time != nullptr) {
    const auto time = load<int64_t>(half.side.table().rows().at(row) + half.time->offset);
    half.deadlines.emplace(saturated(Int128{time} + *half.side.spec().reach), row);
  }
}

void TwoWay::resume() {
  for (Half* half : {&left_, &right_}) {
    half->side.table().visit_rows([&](uint32_t row, int64_t /*touched*/) { schedule(*half, row); });
  }
}

uint32_t TwoWay::next_expired(Half& half, const PortState& other) {
  if (half.deadlines.empty() || !(other.ended || half.deadlines.top().first < other.watermark)) {
    return 0;
  }
  const uint32_t row = half.deadlines.top().second;
  half.deadlines.pop();
  return row;
}

Batch TwoWay::take_unmatched() {
  KeyedTable& left = *left_.side.keyed();
  KeyedTable& right = *right_.side.keyed();
  while (const uint32_t row = next_expired(right_, streams_.ports[0])) {
    right.remove(row);
  }
  while (missed_.size() < kMissesAtOnce) {
    const uint32_t row = next_expired(left_, streams_.ports[right_.side.spec().port]);
    if (row == 0) {
      break;
    }
    if (keeps_misses() && (left.rows().flags(row) & kMarked) == 0) {
      missed_.push_back(missed_rows_.add(left.rows().at(row)));
    }
    left.remove(row);
  }
  left.publish();
  right.publish();
  if (missed_.empty()) {
    return {};
  }

  Batch batch = unpack(missed_rows_, left.code(), spec_.ports[0].port.columns.size(), missed_);
  for (const uint32_t row : std::exchange(missed_, {})) {
    missed_rows_.remove(row);
  }
  return batch;
}

}  // namespace tenon::runtime
