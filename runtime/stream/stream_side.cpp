#include "runtime/stream/stream_side.h"

#include <algorithm>

#include "common/error.h"
#include "runtime/events/ops.h"
#include "runtime/stream/change_lane.h"
#include "runtime/stream/port_state.h"

namespace tenon::runtime {

StreamSide::StreamSide(const StreamSpec& spec, const PortSpec& port,
                       std::shared_ptr<ChangingTable> table)
    : spec_(spec),
      port_(port),
      table_(std::move(table)),
      keyed_(dynamic_cast<KeyedTable*>(table_.get())),
      versioned_(dynamic_cast<VersionedTable*>(table_.get())),
      loose_(table_->rows().account()),
      held_rows_(table_->code().layout, loose_.account()),
      waiting_(loose_.account()) {
  if (spec.ttl) {
    keyed_->track_touches();
  }
  if (spec.keep_versions) {
    versioned_->keep_at_most(*spec.keep_versions);
  }
  if (spec.expiry) {
    expiry_.emplace(*keyed_, *spec.expiry, port);
  }
  if (spec.keeps_spares && keyed_ != nullptr && table_->code().has_primary_key &&
      !table_->code().layout.strings.empty()) {
    spares_ = std::make_unique<SpareRows>(*table_);
  }
}

void StreamSide::use_store(const std::shared_ptr<Keeper>& keeper, const Options& options) {
  const SideCode& code = table_->code();
  JournalSpec spec{.is_on_disk = code.is_on_disk,
                   .has_ttl = spec_.ttl.has_value(),
                   .make_room = [this](size_t rows, size_t string_bytes) {
                     make_room_for_stored(rows, string_bytes);
                   }};
  if (expiry_) {
    spec.on_install = [this](uint32_t row) { expiry_->watch(row); };
  }
  if (code.is_on_disk && (expiry_ || spec_.pruned)) {
    spec.due_time = expiry_ ? &expiry_->time() : &code.layout.fields[code.order->time_field];
  }
  journal_ = &attach_store(*table_, keeper, std::move(spec), options);
}

std::unique_ptr<SinkLane> StreamSide::new_lane() {
  return std::make_unique<ChangeLane>(*this);
}

void StreamSide::finish() {
  if (half_update_) {
    enqueue(*std::exchange(half_update_, std::nullopt));
  }
  catch_up(INT64_MAX);
}

void StreamSide::expect_rows(bool is_listening, int64_t watermark) {
  is_listening_ = is_listening;
  watermark_ = watermark;
}

size_t StreamSide::loose_bytes() const {
  return table_->loose_bytes() + held_rows_.loose_bytes() + (expiry_ ? expiry_->loose_bytes() : 0) +
         (spares_ ? spares_->loose_bytes() : 0) +
         (journal_ != nullptr ? journal_->loose_bytes() : 0) +
         (cache() != nullptr ? cache()->loose_bytes() : 0);
}

size_t StreamSide::held_bytes() const {
  return held_rows_.bytes() + (waiting_.size() * sizeof(Held)) + (spares_ ? spares_->bytes() : 0);
}

StoredRow StreamSide::find_row(const char* packed, bool may_be_deleted) const {
  const PackedRow change = table_->prepare(packed);
  if (cache() != nullptr) {
    cache()->fetch_for({&change, 1});
  }
  StoredRow found{&table_->rows(), keyed_->find_same(change)};
  if (!found && spares_) {
    found = spares_->find(packed, SpareRows::Kind::Unstored);
  }
  if (!found && spares_ && may_be_deleted) {
    found = spares_->find(packed, SpareRows::Kind::Deleted);
  }
  return found;
}

void StreamSide::drop_spares() {
  // What else is reserved stays so, since a window may be about to use it.
  loose_.resize(loose_.bytes() - std::min(loose_.bytes(), spares_->loose_bytes()));
  spares_.reset();
}

bool StreamSide::give_up_spares() {
  bool had_any = false;
  for (StreamSide& side : *siblings_) {
    if (side.spares_) {
      side.drop_spares();
      had_any = true;
    }
  }
  return had_any;
}

void StreamSide::make_room(Growth growth) {
  // Rows on their way need room too.
  if (spares_ && spares_->bytes() > loose_.account().room()) {
    drop_spares();
  }
  try {
    reserve(growth);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Limit || !give_up_spares()) {
      throw;
    }
    reserve(growth);
  }
}

void StreamSide::make_room_for_stored(size_t rows, size_t string_bytes) {
  table_->make_room(rows);
  if (expiry_) {
    expiry_->make_room(rows);
  }
  const size_t needed = loose_bytes() + string_bytes + table_->loose_bytes_to_add(rows);
  loose_.resize(std::max(loose_.bytes(), needed));
}

void StreamSide::reserve(Growth growth) {
  const size_t rows = growth.rows + waiting_.size();
  table_->make_room(rows);
  // Without deferring, only half an update waits.
  const size_t held = spec_.defers_changes ? growth.changes : 1;
  held_rows_.room_to_add(held);
  if (spec_.defers_changes) {
    reserve_more(waiting_, growth.changes + 1);
  }
  if (expiry_) {
    expiry_->make_room(growth.rows);
  }
  if (spares_) {
    spares_->make_room(growth.changes + 1);
    growth.string_bytes +=
        growth.spare_bytes + spares_->loose_bytes(growth.changes + 1) - spares_->loose_bytes();
  }
  loose_.resize(loose_bytes() + growth.string_bytes + table_->loose_bytes_to_add(growth.rows) +
                table_->rows().loose_bytes_to_add(waiting_.size()) +
                held_rows_.loose_bytes_to_add(held));
}

size_t StreamSide::prepare_for(std::span<const PackedRow> changes, bool only_adds) {
  if (cache() != nullptr) {
    cache()->trim();
    // Otherwise a new row changes something else of its key, or a probe is about to fetch that.
    const bool appends = only_adds && cache()->is_loading() && !half_update_ && !spec_.ttl &&
                         !spec_.keep_versions && !table_->code().has_primary_key;
    using enum KeyCache::Purpose;
    return cache()->fetch_for(changes, spec_.defers_changes ? Repeat : appends ? Append : Change);
  }
  return changes.size();
}

void StreamSide::apply(const Event& event, size_t begin, std::span<const PackedRow> changes,
                       const std::bitset<kFrame>& marked) {
  const bool only_adds =
      event.ops.empty() ||
      std::ranges::all_of(std::span(event.ops).subspan(begin, changes.size()), adds_row);
  for (size_t index = 0, ready = 0; index < changes.size(); ++index) {
    if (index == ready) {
      ready += prepare_for(changes.subspan(index), only_adds);
    }
    apply_row(event, begin + index, changes[index], marked[index]);
  }
}

void StreamSide::apply_row(const Event& event, size_t row, const PackedRow& change,
                           bool is_marked) {
  if (expiry_) {
    expiry_->store(change, is_marked);
  } else if (spec_.defers_changes) {
    take(change, op_at(event, row), event.batch.columns[*port_.time_column].at<int64_t>(row));
    watermark_ = watermark_after(port_, event, row, watermark_);
    catch_up(watermark_);
  } else {
    take(change, op_at(event, row), 0);
  }
}

void StreamSide::take(const PackedRow& change, Op op, int64_t time) {
  if (half_update_) {
    Held first_half = *std::exchange(half_update_, std::nullopt);
    first_half.time = time;
    spec_.defers_changes ? enqueue(first_half) : apply_now(first_half);
  }
  // A row that is never stored need not wait, so that such rows take no memory.
  const bool never_stored =
      adds_row(op) && (change.bytes[held_rows_.layout().flags] & (kPassed | kNullKey)) != kPassed;
  if (op == Op::UpdateBefore || (spec_.defers_changes && !never_stored)) {
    hold(change, op, time, op == Op::UpdateBefore);
  } else {
    apply_now(change, op);
  }
}

void StreamSide::hold(const PackedRow& change, Op op, int64_t time, bool is_half_update) {
  const Held held{.time = time, .row = held_rows_.add(change.bytes), .op = op};
  if (is_half_update) {
    half_update_ = held;
  } else {
    enqueue(held);
  }
}

void StreamSide::enqueue(Held held) {
  held.arrival = arrivals_++;
  waiting_.push_back(held);
  std::ranges::push_heap(waiting_,
                         [](const Held& left, const Held& right) { return left > right; });
}

void StreamSide::catch_up(int64_t time) {
  while (!waiting_.empty() && waiting_.front().time <= time) {
    std::ranges::pop_heap(waiting_,
                          [](const Held& left, const Held& right) { return left > right; });
    const Held held = waiting_.back();
    waiting_.pop_back();
    if (cache() != nullptr) {
      cache()->trim();
    }
    apply_now(held);
  }
}

void StreamSide::truncate() {
  finish();
  std::vector<uint32_t> rows;
  keyed_->visit_rows([&](uint32_t row, int64_t /*touched*/) { rows.push_back(row); });
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    keyed_->remove(*row);
  }
  if (cache() != nullptr) {
    cache()->erase_all();
  }
  if (spares_) {
    spares_ = std::make_unique<SpareRows>(*table_);
  }
}

void StreamSide::evict_untouched_since(int64_t time) {
  keyed_->evict_untouched_since(time);
  while (cache() != nullptr && cache()->earliest_due().value_or(INT64_MAX) <= time) {
    for (const uint32_t head : cache()->fetch_due(time)) {
      keyed_->evict_if_untouched(head, time);
    }
  }
}

void StreamSide::prune_on_disk() {
  // A key is pruned as it is fetched.
  const int64_t ahead = versioned_->first_time_ahead();
  while (cache()->earliest_due().value_or(INT64_MAX) < ahead) {
    cache()->fetch_due(ahead - 1);
  }
}

void StreamSide::keep_spares(const PackedRow& change, Op op) {
  const RowStore& rows = table_->rows();
  const uint32_t own = keyed_->find_same(change);
  if (!adds_row(op)) {
    own != 0 ? spares_->keep(rows.at(own), SpareRows::Kind::Deleted)
             : spares_->note_deleted(change.bytes);
    return;
  }
  spares_->forget(change.bytes);
  if ((change.bytes[rows.layout().flags] & (kPassed | kNullKey)) != kPassed) {
    spares_->keep(change.bytes, SpareRows::Kind::Unstored);
  } else if (const uint32_t displaced = keyed_->find_only(change);
             displaced != 0 && displaced != own) {
    spares_->keep(rows.at(displaced), SpareRows::Kind::Unstored);
  }
}

void StreamSide::apply_now(const PackedRow& change, Op op) {
  if (spares_) {
    keep_spares(change, op);
  }
  if (!adds_row(op)) {
    keyed_->retract(change);
  } else if (cache() == nullptr || !cache()->try_to_append(change)) {
    table_->add(change);
  }
}

void StreamSide::apply_now(const Held& held) {
  const PackedRow change = table_->prepare(held_rows_.at(held.row));
  if (cache() != nullptr) {
    cache()->fetch_for({&change, 1});
  }
  apply_now(change, held.op);
  held_rows_.remove(held.row);
}

std::vector<StreamSide::Held> StreamSide::waiting() const {
  std::vector<Held> sorted(waiting_.begin(), waiting_.end());
  std::ranges::sort(sorted, [](const Held& left, const Held& right) { return right > left; });
  return sorted;
}

}  // namespace tenon::runtime
