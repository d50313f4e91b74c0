#include "runtime/state/journal.h"

#include <algorithm>

#include "common/invariant.h"
#include "common/prefetch.h"
#include "runtime/table/keyed_table.h"

namespace tenon::runtime {
namespace {

/// What a set of strings takes for one beside its bytes.
constexpr size_t kBytesForAnErasedKey = 96;

bool has_other_primary_key(const ChangingTable& table) {
  const auto* keyed = dynamic_cast<const KeyedTable*>(&table);
  return keyed != nullptr && keyed->has_other_primary_key();
}

/// Sets a flag for as long as it lives.
class Muting {
 public:
  explicit Muting(bool& flag) : flag_(flag) { flag_ = true; }
  Muting(const Muting&) = delete;
  Muting& operator=(const Muting&) = delete;
  ~Muting() { flag_ = false; }

 private:
  bool& flag_;
};

}  // namespace

Journal::Journal(ChangingTable& table, Store& store, JournalSpec spec,
                 std::function<void(Journal&)> on_copy)
    : table_(table),
      rows_(table.rows()),
      store_(store),
      spec_(std::move(spec)),
      on_copy_(std::move(on_copy)),
      keeps_owners_(spec_.is_on_disk && has_other_primary_key(table)),
      notes_(rows_.account(), 0),
      numbers_(rows_.account(), 0),
      times_(rows_.account(), 0) {
  Journal::make_room(rows_.end());
}

size_t Journal::loose_bytes() const {
  return log_.bytes() + ((erased_.size() + sent_erased_.size()) * kBytesForAnErasedKey);
}

void Journal::make_room(size_t end) {
  if (end <= end_) {
    return;
  }
  notes_.reserve(end, end_);
  if (has_numbers()) {
    numbers_.reserve(end * sizeof(uint64_t), end_ * sizeof(uint64_t));
  }
  if (has_times()) {
    times_.reserve(end * sizeof(int64_t), end_ * sizeof(int64_t));
  }
  std::memset(notes() + end_, 0, end - end_);
  end_ = end;
}

void Journal::added(uint32_t row, uint32_t head) {
  make_room(row + 1);
  if (is_muted_) {
    return;
  }
  notes()[row] = kDirty | (row == head ? kHead : 0);
  ++dirty_rows_;
  if (has_numbers()) {
    numbers_.data<uint64_t>()[row] = next_number_++;
  }
  if (has_times()) {
    stored_time(row) = kNoTime;
  }
  if (row != head && (notes()[head] & kMore) == 0) {
    changing(head);
    notes()[head] |= kMore;
  }
}

void Journal::copy_before_change(uint32_t row) {
  if ((notes()[row] & kOwed) != 0) {
    copy_owed(row);
    on_copy_(*this);
  }
}

void Journal::changing(uint32_t row) {
  if (is_muted_) {
    return;
  }
  copy_before_change(row);
  dirty_rows_ += (notes()[row] & kDirty) == 0 ? 1 : 0;
  notes()[row] |= kDirty | kUsed;
}

void Journal::removing(uint32_t row, uint32_t head) {
  if (is_muted_) {
    notes()[row] = 0;
    return;
  }
  copy_before_change(row);
  const uint8_t note = notes()[row];
  if ((note & kKnown) != 0) {
    erase_entries(row);
  }
  // A key must stay in the cache, or be known as erased, until the store has heard of this.
  const bool must_remember = spec_.is_on_disk && (note & kKnown) != 0;
  if (head != 0 && is_head(row)) {
    promote(head, note & kKnown);
  } else if (head != 0 && must_remember) {
    changing(head);
  } else if (is_head(row) && must_remember) {
    erased_.insert(row_key(row));
  }
  dirty_rows_ -= (note & kDirty) != 0 ? 1 : 0;
  notes()[row] = 0;
}

/// Its entry moves to the key of the head that it follows.
void Journal::promote(uint32_t row, uint8_t inherited) {
  changing(row);
  if ((notes()[row] & kKnown) != 0) {
    log_.erase(row_key(row));
  }
  notes()[row] |= kHead | kMore | inherited;
}

void Journal::erase_entries(uint32_t row) {
  log_.erase(row_key(row));
  if (keeps_owners_) {
    log_.erase(owner_key(row));
  }
  if (due_time_of(row)) {
    log_.erase(time_key(row));
  }
}

void Journal::append_join_key(uint32_t row, std::string& key) const {
  append_key(rows_.layout(), table_.code().key_fields, rows_.at(row), key);
}

const std::string& Journal::row_key(uint32_t row) {
  key_ = shelf_key(space_, Shelf::Rows);
  append_join_key(row, key_);
  if (!is_head(row)) {
    append_number(number_of(row), key_);
  }
  return key_;
}

const std::string& Journal::owner_key(uint32_t row) {
  key_ = shelf_key(space_, Shelf::Owners);
  append_key(rows_.layout(), *table_.code().identity_fields, rows_.at(row), key_);
  return key_;
}

const std::string& Journal::time_key(uint32_t row) {
  return time_key(stored_time(row), rows_.at(row), number_of(row));
}

const std::string& Journal::time_key(int64_t time, const char* row, uint64_t number) {
  key_ = shelf_key(space_, Shelf::Times);
  append_time(time, key_);
  append_key(rows_.layout(), table_.code().key_fields, row, key_);
  append_number(number, key_);
  return key_;
}

void Journal::append(const char* packed) {
  const uint64_t number = next_number_++;
  key_ = shelf_key(space_, Shelf::Rows);
  append_key(rows_.layout(), table_.code().key_fields, packed, key_);
  append_number(number, key_);
  value_.clear();
  append_entry(rows_.layout(), packed, {.number = number}, value_);
  log_.put(key_, value_);
  if (spec_.due_time != nullptr) {
    log_.put(time_key(spec_.due_time_in(packed), packed, number), {});
  }
  has_appended_ = true;
}

int64_t Journal::time_of(uint32_t row) const {
  if (spec_.has_ttl) {
    return is_head(row) ? load<int64_t>(rows_.at(row) + rows_.layout().touched) : kNoTime;
  }
  return spec_.due_time_in(rows_.at(row));
}

bool Journal::was_touched(uint32_t row) const {
  return spec_.has_ttl && time_of(row) != stored_time(row);
}

std::optional<int64_t> Journal::due_time_of(uint32_t row) const {
  return spec_.is_on_disk && has_times() && stored_time(row) != kNoTime
             ? std::optional(stored_time(row))
             : std::nullopt;
}

void Journal::copy_time(uint32_t row) {
  // A probe since the mark is no part of the generation.
  const int64_t time = spec_.has_ttl ? std::min(time_of(row), marked_at_) : time_of(row);
  if (time == stored_time(row)) {
    return;
  }
  if (due_time_of(row)) {
    owed_.erase(time_key(row));
  }
  stored_time(row) = time;
  if (due_time_of(row)) {
    owed_.put(time_key(row), {});
  }
}

void Journal::copy_owed(uint32_t row) {
  uint8_t& note = notes()[row];
  if ((note & kOwed) == 0) {
    return;
  }
  note &= ~kOwed;
  if ((note & kSent) == 0 && !was_touched(row)) {
    return;
  }
  note |= kSent;
  if (has_times()) {
    copy_time(row);
  }
  const bool has_touch = spec_.has_ttl && is_head(row);
  value_.clear();
  append_entry(rows_.layout(), rows_.at(row),
               {.is_head = is_head(row),
                .has_more = (note & kMore) != 0,
                .is_marked = (rows_.flags(row) & kMarked) != 0,
                .number = number_of(row),
                .touched = has_touch ? std::optional(stored_time(row)) : std::nullopt},
               value_);
  owed_.put(row_key(row), value_);
  if (keeps_owners_) {
    value_.clear();
    append_join_key(row, value_);
    owed_.put(owner_key(row), value_);
  }
}

size_t Journal::dirty_bytes() const {
  return (dirty_rows_ * (rows_.bytes() / std::max<size_t>(rows_.size(), 1))) + log_.bytes() +
         (erased_.size() * kBytesForAnErasedKey);
}

void Journal::mark(bool finds_touches) {
  invariant(is_written_, "a generation is written before the next ends");
  space_ = space_ == 0 ? store_.new_space() : space_;
  const uint8_t looked_at = finds_touches && spec_.has_ttl ? kHead : 0;
  uint8_t* const all = notes();
  const size_t end = rows_.end();
#pragma omp simd
  for (size_t row = 1; row < end; ++row) {
    const uint8_t note = all[row];
    all[row] = (note & ~(kDirty | kSent)) | ((note & kDirty) != 0 ? kOwed | kSent | kKnown : 0) |
               ((note & looked_at) != 0 ? kOwed : 0);
  }
  owed_.take(log_);
  sent_erased_ = std::exchange(erased_, {});
  dirty_rows_ = 0;
  has_sent_appended_ = std::exchange(has_appended_, false);
  next_owed_ = 1;
  marked_end_ = end;
  marked_at_ = finds_touches ? table_.view().now : INT64_MAX;
  is_written_ = false;
}

bool Journal::take_owed(Changes& changes, size_t rows) {
  // Passing over a row costs about a hundredth of copying one.
  const size_t end = std::min<size_t>(marked_end_, next_owed_ + (rows * 128));
  std::vector<uint32_t> found;
  for (; next_owed_ < end && found.size() < rows; ++next_owed_) {
    if ((notes()[next_owed_] & kOwed) != 0) {
      found.push_back(next_owed_);
    }
  }
  constexpr size_t kAhead = 16;
  for (size_t index = 0; index < found.size(); ++index) {
    prefetch(rows_.at(found[std::min(index + kAhead, found.size() - 1)]));
    copy_owed(found[index]);
  }
  changes.take(owed_);
  return next_owed_ >= marked_end_;
}

void Journal::install_row(const PackedRow& packed, const RowFacts& facts) {
  installed_touch_ = facts.touched.value_or(installed_touch_);
  table_.set_now(installed_touch_);
  table_.note_flags(load<uint64_t>(packed.bytes + rows_.layout().flags));
  const uint32_t row = table_.add(packed);
  notes()[row] = kKnown | (facts.is_head ? kHead : 0) | (facts.has_more ? kMore : 0);
  if (facts.is_head && facts.has_more) {
    table_.set_head(row);
  }
  if (facts.is_marked) {
    table_.mark(row);
  }
  if (has_numbers()) {
    numbers_.data<uint64_t>()[row] = facts.number;
  }
  if (has_times()) {
    stored_time(row) = time_of(row);
  }
  if (spec_.on_install) {
    spec_.on_install(row);
  }
}

size_t Journal::install(const EntryList& entries) {
  const RowLayout& layout = rows_.layout();
  const Buffer packed(std::min<size_t>(entries.size(), kFrame) * layout.stride);
  // The budget is asked once, so that no key comes in part.
  constexpr size_t kMallocBytes = 16;
  spec_.make_room(entries.size(),
                  entries.bytes() + (entries.size() * layout.strings.size() * kMallocBytes));
  const Muting muting(is_muted_);
  const int64_t now = table_.view().now;
  size_t stand_ins = 0;
  std::array<PackedRow, kFrame> changes;
  std::vector<RowFacts> facts;
  for (size_t begin = 0; begin < entries.size(); begin += kFrame) {
    facts.resize(std::min<size_t>(entries.size() - begin, kFrame));
    for (size_t index = 0; index < facts.size(); ++index) {
      EntryReader entry(entries[begin + index]);
      entry.unpack(layout, packed.data() + (index * layout.stride));
      facts[index] = entry.facts();
    }
    table_.prepare(packed.data(), facts.size(), changes);
    for (size_t index = 0; index < facts.size(); ++index) {
      install_row(changes[index], facts[index]);
      stand_ins += facts[index].is_marked && table_.code().order ? 1 : 0;
    }
  }
  table_.set_now(now);
  return entries.size() - stand_ins;
}

void Journal::note_used(std::span<const uint32_t> rows) const {
  uint8_t* const all = notes();
  for (const uint32_t row : rows) {
    all[row] |= kUsed;
  }
}

bool Journal::take_use(uint32_t row) const {
  return (std::exchange(notes()[row], notes()[row] & ~kUsed) & kUsed) != 0;
}

bool Journal::is_stored(uint32_t row) {
  if ((notes()[row] & kDirty) == 0 && was_touched(row)) {
    changing(row);
  }
  return (notes()[row] & (is_written_ ? kDirty : kDirty | kSent)) == 0;
}

bool Journal::is_erased(const std::string& key) const {
  return erased_.contains(key) || (!is_written_ && sent_erased_.contains(key));
}

void Journal::evict(uint32_t head) {
  const Muting muting(is_muted_);
  table_.remove_key(head);
}

}  // namespace tenon::runtime
