#include "runtime/stream/change_lane.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/invariant.h"
#include "runtime/events/ops.h"

namespace tenon::runtime {
namespace {

/// One row, with every column but the primary key NULL.
Batch primary_key_of(const Batch& batch, size_t row, const std::vector<size_t>& primary_key) {
  static constexpr uint8_t kNull = 0;
  Batch key = batch.slice(row, 1);
  for (size_t column = 0; column < key.columns.size(); ++column) {
    if (!std::ranges::contains(primary_key, column)) {
      key.columns[column].valid = &kNull;
    }
  }
  return key;
}

}  // namespace

std::optional<Stop> ChangeLane::consume(const WindowRows& window, const KernelInputs& inputs,
                                        Frame& frame) {
  const Event& event = *window.task->event;
  const uint32_t before = packer_.size();
  invariant(frame.ids[0][0] == before && before + frame.count == window.count,
            "no step stands between a stream and its side");
  std::optional<Stop> stop =
      event.unchanged_columns.empty()
          ? packer_.add(event.batch, window.begin + before, frame.count, inputs.string_limit)
          : pack_update(event);
  if (stop && !pack_primary_key(event, stop->row)) {
    stop->row -= window.begin;
    return stop;
  }
  frame.drop(packer_.size() - before);
  is_overfull_ = frame.count > 0 && packer_.string_bytes() >= inputs.string_limit;
  if (frame.count == 0) {
    make_room(window);
  }
  return std::nullopt;
}

std::optional<Stop> ChangeLane::pack_update(const Event& event) {
  invariant(event.batch.rows == 1, "an update with unchanged columns comes alone");
  const SideCode& code = side_.table().code();
  const Schema& columns = side_.port().port.columns;
  const auto& unchanged = event.unchanged_columns;
  const auto needed = std::ranges::find_first_of(unchanged, code.pipeline.columns);
  std::optional<Stop> trap = packer_.add(event.batch, 0, 1, SIZE_MAX);
  if (trap || needed == unchanged.end()) {
    return trap;
  }

  if (const StoredRow earlier = code.has_primary_key ? find_earlier_row(event) : StoredRow{}) {
    const Batch stored = unpack(*earlier.rows, code, columns.size(), {&earlier.row, 1});
    merged_ = event.batch;
    for (const size_t column : unchanged) {
      merged_.columns[column] = stored.columns[column];
    }
    packer_.pop();
    return packer_.add(merged_, 0, 1, SIZE_MAX);
  }
  const bool is_decided =
      std::ranges::find_first_of(unchanged, code.deciding_columns) == unchanged.end();
  const bool is_dropped = is_decided && (packer_.flags(0) & (kPassed | kNullKey)) != kPassed &&
                          side_.spares() == nullptr;
  if (side_.spec().optional || is_dropped) {
    return std::nullopt;
  }
  const RowRules& rules = side_.port().rules;
  if (!rules.refuses_unavailable &&
      std::ranges::find_first_of(unchanged, rules.not_null) == unchanged.end()) {
    unavailable_ = std::ranges::count_if(unchanged, [&](size_t column) {
      return std::ranges::contains(code.pipeline.columns, column);
    });
    return std::nullopt;
  }
  packer_.pop();
  return Stop{Status::Invalid, 0,
              fmt::format("an update leaves out the value of \"{}\", and {} holds no row of its "
                          "primary key to take it from",
                          columns[*needed].name, code.alias)};
}

StoredRow ChangeLane::find_earlier_row(const Event& event) {
  StoredRow found = side_.find_row(packer_.row(0), event.former.rows == 0);
  if (!found && event.former.rows > 0 && !packer_.add(event.former, 0, 1, SIZE_MAX)) {
    found = side_.find_row(packer_.row(1), true);
    packer_.pop();
  }
  return found;
}

/// A retraction needs only the primary key, and change feeds fill its other columns with anything.
bool ChangeLane::pack_primary_key(const Event& event, size_t row) {
  if (!side_.table().code().has_primary_key || adds_row(op_at(event, row))) {
    return false;
  }
  // The packed row points only into the event's own columns.
  const Batch key = primary_key_of(event.batch, row, side_.port().rules.primary_key);
  return !packer_.add(key, 0, 1, SIZE_MAX);
}

void ChangeLane::make_room(const WindowRows& window) {
  const RowStore& rows = side_.table().rows();
  StreamSide::Growth growth{.changes = window.count};
  for (uint32_t index = 0; index < window.count; ++index) {
    const Op op = op_at(*window.task->event, window.begin + index);
    const bool is_added = adds_row(op) && (packer_.flags(index) & kPassed) != 0;
    growth.rows += is_added ? 1 : 0;
    // A delete that need not wait takes nothing, so a side at its limit can still shrink.
    if (is_added || op == Op::UpdateBefore || side_.spec().defers_changes) {
      growth.string_bytes += rows.loose_bytes_of(packer_.row(index));
    } else if (adds_row(op) && side_.spares() != nullptr) {
      growth.spare_bytes += rows.loose_bytes_of(packer_.row(index));
    }
  }
  side_.make_room(growth);
}

void ChangeLane::commit(const WindowRows& window, const Ledger& ledger) {
  invariant(packer_.size() == window.count, "every row of the window is packed");
  side_.apply(*window.task->event, window.begin, packer_.changes_for(side_.table()),
              ledger.marked_source_rows);
  side_.table().counters.unavailable_values += unavailable_;
  undo();
}

void ChangeLane::undo() {
  packer_.clear();
  merged_ = {};
  unavailable_ = 0;
  is_overfull_ = false;
  side_.give_back_room();
}

}  // namespace tenon::runtime
