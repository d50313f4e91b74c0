#include "runtime/table/keyed_table.h"

namespace tenon::runtime {

KeyedTable::KeyedTable(std::shared_ptr<const SideCode> code, const Account& account)
    : ChangingTable(std::move(code), account) {
  const bool latest = code_->keeps == SideCode::Keeps::Latest;
  const bool keeps_all = code_->keeps == SideCode::Keeps::All;
  access_.spread = keeps_all && !code_->keys_are_unique ? Spread::Linked : Spread::Unique;
  if (!is_unique() && (code_->bounds || code_->network_field)) {
    access_.spread = Spread::LiveRanges;
    view_.live_ranges = &ranges_.emplace(*code_, rows_, index_);
  }
  // Without a primary key, LATEST has only one row to compare a retraction with.
  if (code_->identity.same != nullptr && (code_->has_primary_key || !latest)) {
    identities_.emplace(rows_, code_->identity);
  }
}

void KeyedTable::order_by_time(const RowField& time, size_t most_listed) {
  if (!is_unique()) {
    view_.timelines = &timelines_.emplace(rows_, time.offset, most_listed);
  }
}

uint32_t KeyedTable::find_same(const PackedRow& change) const {
  if (identities_) {
    const uint32_t* slot = identities_->find(change.identity_hash, change.bytes);
    return slot == nullptr ? 0 : identities_->row_in(slot);
  }
  const uint32_t* slot = index_.find(change.key_hash, change.bytes);
  const uint32_t row = slot == nullptr ? 0 : index_.row_in(slot);
  const auto same = code_->identity.same;
  return row == 0 || same == nullptr || same(rows_.at(row), change.bytes) ? row : 0;
}

uint32_t KeyedTable::add(const PackedRow& change) {
  const bool stored = admit(change);
  if (code_->has_primary_key && (identities_ || !stored)) {
    if (const uint32_t old = find_same(change); old != 0) {
      remove(old);
    }
  }
  if (!stored) {
    return 0;
  }
  if (const uint32_t old = find_only(change); old != 0) {
    if (!identities_) {
      if (observer_) {
        observer_->changing(old);
      }
      rows_.overwrite(old, change.bytes);
      touch(old);
      return old;
    }
    remove(old);
  }

  index_.reserve(1);
  if (identities_) {
    identities_->reserve(1);
  }
  const uint32_t row = rows_.add(change.bytes);
  rows_.flags(row) |= kChained;
  link_to_key(row, change.key_hash);
  if (ranges_) {
    ranges_->add(row);
  }
  if (identities_) {
    link_to_twins(row, change.identity_hash);
  }
  return row;
}

void KeyedTable::retract(const PackedRow& change) {
  if (const uint32_t row = find_same(change); row != 0) {
    remove(row);
  } else if (can_match(change)) {
    ++counters.unmatched_retractions;
  }
}

void KeyedTable::remove(uint32_t row) {
  if (ranges_) {
    ranges_->remove(row);
  }
  unlink_from_key(row);
  if (identities_) {
    unlink_from_twins(row);
  }
  rows_.remove(row);
}

void KeyedTable::link_to_key(uint32_t row, uint64_t hash) {
  const uint32_t* slot = is_unique() ? nullptr : index_.find(hash, rows_.at(row));
  const uint32_t first = slot == nullptr ? row : index_.row_in(slot);
  if (slot == nullptr) {
    index_.insert(hash, row);
  }
  if (!is_unique()) {
    const uint32_t last = slot == nullptr ? row : previous(first);
    next(last) = row;
    next(row) = 0;
    previous(row) = last;
    previous(first) = row;
  }
  if (timelines_) {
    timelines_->add(first, row);
  }
  touch(first);
  if (observer_) {
    observer_->added(row, first);
  }
}

void KeyedTable::unlink_from_key(uint32_t row) {
  uint32_t* slot = index_.find(rows_.at(row));
  uint32_t first = index_.row_in(slot);
  if (observer_) {
    observer_->removing(row, first != row ? first : is_unique() ? 0 : next(row));
  }
  if (timelines_) {
    timelines_->remove(first, row, first == row ? next(row) : first);
  }
  if (is_unique() || (first == row && next(row) == 0)) {
    index_.erase(slot);
    return;
  }
  if (first == row) {
    first = next(row);
    index_.replace(slot, first);
  } else {
    next(previous(row)) = next(row);
  }
  previous(next(row) == 0 ? first : next(row)) = previous(row);
  touch(first);
}

void KeyedTable::link_to_twins(uint32_t row, uint64_t hash) {
  uint32_t* slot = code_->has_primary_key ? nullptr : identities_->find(hash, rows_.at(row));
  if (!code_->has_primary_key) {
    twin(row) = slot == nullptr ? 0 : identities_->row_in(slot);
  }
  if (slot == nullptr) {
    identities_->insert(hash, row);
  } else {
    identities_->replace(slot, row);
  }
}

void KeyedTable::unlink_from_twins(uint32_t row) {
  uint32_t* slot = identities_->find(rows_.at(row));
  uint32_t newer = identities_->row_in(slot);
  if (newer != row) {
    while (twin(newer) != row) {
      newer = twin(newer);
    }
    twin(newer) = twin(row);
  } else if (code_->has_primary_key || twin(row) == 0) {
    identities_->erase(slot);
  } else {
    identities_->replace(slot, twin(row));
  }
}

bool KeyedTable::is_first_of_key(uint32_t row) const {
  return (rows_.flags(row) & kChained) != 0 && (is_unique() || next(previous(row)) == 0);
}

int64_t KeyedTable::touched(uint32_t first) const {
  return tracks_touches_ ? load<int64_t>(rows_.at(first) + rows_.layout().touched) : 0;
}

void KeyedTable::touch(uint32_t first) {
  if (tracks_touches_) {
    store(rows_.at(first) + rows_.layout().touched, view_.now);
  }
}

void KeyedTable::evict_untouched_since(int64_t time) {
  for (uint32_t first = 1; first < rows_.end(); ++first) {
    evict_if_untouched(first, time);
  }
}

void KeyedTable::evict_if_untouched(uint32_t first, int64_t time) {
  if (is_first_of_key(first) && touched(first) <= time) {
    remove_key(first);
    ++counters.ttl_evictions;
  }
}

void KeyedTable::remove_key(uint32_t head) {
  // From the newest back, as that is the twin that the index holds.
  while (!is_unique() && previous(head) != head) {
    remove(previous(head));
  }
  remove(head);
}

void KeyedTable::rows_of_key(uint32_t head, std::vector<uint32_t>& rows) const {
  rows.clear();
  for (uint32_t row = head; row != 0; row = is_unique() ? 0 : next(row)) {
    rows.push_back(row);
  }
}

void KeyedTable::visit_rows(const std::function<void(uint32_t, int64_t)>& visit) const {
  for (uint32_t first = 1; first < rows_.end(); ++first) {
    if (is_first_of_key(first)) {
      for (uint32_t row = first; row != 0; row = is_unique() ? 0 : next(row)) {
        visit(row, touched(first));
      }
    }
  }
}

}  // namespace tenon::runtime
