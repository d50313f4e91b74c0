// Which keys the cache keeps. key_fetch.cpp brings them in.

#include "runtime/state/key_cache.h"

#include <algorithm>

namespace tenon::runtime {

KeyCache::KeyCache(Journal& journal, std::shared_ptr<Keeper> keeper, const Options& options)
    : journal_(journal),
      table_(journal.table()),
      versioned_(dynamic_cast<VersionedTable*>(&table_)),
      keeper_(std::move(keeper)),
      store_(keeper_->store()),
      most_bytes_(std::min(options.budget->limit() / 2 / options.sides_on_disk,
                           options.thresholds.cache_bytes)),
      most_key_bytes_(options.budget->limit() / 2 / options.sides_on_disk),
      live_bytes_(options.thresholds.live_store_bytes),
      due_rows_(options.thresholds.frame_rows),
      row_(table_.code().layout.stride) {}

KeyCache::~KeyCache() {
  try {
    if (space_ != 0 && !store_.takes_snapshots()) {
      erase_space(store_, space_);
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): they only take up room until the store goes.
  }
}

/// Where others have taken the budget, it stops growing, but keeps a little.
size_t KeyCache::capacity() const {
  const Account& account = table_.rows().account();
  const uint64_t wanted_room = account.budget()->limit() / 8;
  const uint64_t affordable = bytes() + account.room();
  return std::clamp(affordable - std::min(affordable, wanted_room), most_bytes_ / 16, most_bytes_);
}

void KeyCache::trim() {
  const bool has_batch =
      journal_.dirty_bytes() > (is_loading_ ? keeper_->batch_bytes() : live_bytes_);
  const size_t most = capacity();
  if (!has_batch && bytes() <= most) {
    return;
  }
  table_.publish();
  if (has_batch && !keeper_->is_saving()) {
    keeper_->write(journal_);
  }
  // A little at a time, so that no row waits long.
  constexpr size_t kMostBytesEvicted = size_t{2} << 20;
  const size_t target = most - std::min(most / 32, kMostBytesEvicted);
  if (bytes() > most && !evict_down_to(target)) {
    keeper_->write(journal_);
    evict_down_to(target);
  }
  // So that a restart has few rows to look at again.
  if (versioned_ != nullptr && evicted_since_prune_ > table_.rows().size()) {
    evicted_since_prune_ = 0;
    versioned_->prune();
  }
  space_ = journal_.space();
  table_.publish();
}

void KeyCache::begin_filter() {
  constexpr size_t kMostBytes = size_t{1} << 30;
  const Account& account = table_.rows().account();
  evicted_.emplace(account, std::min({most_bytes_ / 5, account.room() / 2, kMostBytes}));
}

/// A key that has been used is passed over once.
bool KeyCache::evict_down_to(size_t most_bytes) {
  if (is_loading_ && !evicted_ && table_.away.keys == 0) {
    begin_filter();
  }
  absent_ = {};
  absent_bytes_ = 0;
  const RowStore& rows = table_.rows();
  for (size_t steps = 2 * size_t{rows.end()}; steps > 0; --steps) {
    hand_ = hand_ + 1 < rows.end() ? hand_ + 1 : 0;
    if (journal_.is_head(hand_)) {
      try_to_evict(hand_);
      if (bytes() <= most_bytes) {
        return true;
      }
    }
  }
  return rows.size() == 0;
}

void KeyCache::try_to_evict(uint32_t head) {
  // No version that is past the horizon may be left where only a later horizon would find it.
  if (versioned_ != nullptr) {
    versioned_->prune_key(head);
  }
  if (!journal_.is_head(head)) {
    return;
  }
  table_.rows_of_key(head, key_rows_);
  bool stays = false;
  for (const uint32_t row : key_rows_) {
    stays = journal_.take_use(row) || stays || !journal_.is_stored(row);
  }
  if (stays) {
    return;
  }
  const int64_t first_due = versioned_ != nullptr ? versioned_->first_time_ahead() : INT64_MIN;
  for (const uint32_t row : key_rows_) {
    if (const std::optional<int64_t> time = journal_.due_time_of(row); time >= first_due) {
      look_from(*time);
    }
    const bool is_stand_in = versioned_ != nullptr && (table_.rows().flags(row) & kMarked) != 0;
    table_.away.rows += is_stand_in ? 0 : 1;
    if (evicted_ && (row == head || journal_.keeps_owners())) {
      const PackedRow hashes = table_.prepare(table_.rows().at(row));
      evicted_->add(hashes.key_hash);
      evicted_->add(journal_.keeps_owners() ? hashes.identity_hash : hashes.key_hash);
    }
  }
  ++table_.away.keys;
  evicted_since_prune_ += key_rows_.size();
  journal_.evict(head);
}

void KeyCache::set_loading(bool is_loading) {
  if (!std::exchange(is_loading_, is_loading) || is_loading) {
    return;
  }
  evicted_.reset();
  // Now, so that no row has to wait for it.
  if (table_.away.keys > 0) {
    keeper_->write(journal_);
  }
}

void KeyCache::look_from(int64_t time) {
  if (!due_from_ || time <= time_at(due_from_->data())) {
    append_time(time, due_from_.emplace());
  }
}

std::optional<int64_t> KeyCache::earliest_due() const {
  return due_from_ && table_.away.keys > 0 ? std::optional(time_at(due_from_->data()))
                                           : std::nullopt;
}

void KeyCache::erase_all() {
  keeper_->write(journal_);
  erase_space(store_, journal_.space());
  table_.away = {};
  left_in_store_.clear();
}

void KeyCache::visit_rows(const std::function<void(const char* row)>& visit) {
  keeper_->write(journal_);
  visit_entries(store_, journal_.space(), [&](std::string_view entry) {
    EntryReader(entry).unpack(table_.code().layout, row_.data());
    visit(row_.data());
  });
}

Journal& attach_store(ChangingTable& table, std::shared_ptr<Keeper> keeper, JournalSpec spec,
                      const Options& options) {
  auto owned = std::make_unique<Journal>(table, keeper->store(), std::move(spec),
                                         std::bind_front(&Keeper::relieve, keeper));
  Journal& journal = *owned;
  table.observe(std::move(owned));
  if (journal.spec().is_on_disk) {
    table.page_with(std::make_unique<KeyCache>(journal, std::move(keeper), options));
  }
  return journal;
}

}  // namespace tenon::runtime
