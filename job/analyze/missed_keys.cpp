#include "job/analyze/missed_keys.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace tenon::job {

void append_identity(const Value& value, std::string& out) {
  out += value.is_null() ? '0' : '1';
  const Datum datum = value.datum();
  if (value.type().is_bytes()) {
    out += std::to_string(datum.bytes().size()) + ':';
    out += datum.bytes();
  } else {
    out.append(reinterpret_cast<const char*>(&datum), size_of(value.type().storage()));
  }
}

void MissedKeys::add(const runtime::Miss& miss) {
  scratch_.clear();
  for (const Value& value : miss.key) {
    append_identity(value, scratch_);
  }
  if (const auto known = keys_.find(scratch_); known != keys_.end()) {
    ++known->second.count;
    return;
  }
  if (keys_.size() >= kMostKeys || key_bytes_ > kMostKeyBytes) {
    forget_rarer_half();
  }
  key_bytes_ += scratch_.size();
  keys_.emplace(scratch_, MissedKey{miss.key, miss.reason, 1, most_forgotten_});
}

void MissedKeys::forget_rarer_half() {
  using Entry = decltype(keys_)::iterator;
  const auto most_misses = [](Entry entry) {
    return entry->second.count + entry->second.uncertainty;
  };
  std::vector<Entry> entries;
  for (auto entry = keys_.begin(); entry != keys_.end(); ++entry) {
    entries.push_back(entry);
  }
  const auto middle = entries.begin() + static_cast<ptrdiff_t>(entries.size() / 2);
  std::ranges::nth_element(entries, middle, std::greater{}, most_misses);
  most_forgotten_ = std::max(most_forgotten_, most_misses(*middle));
  for (auto entry = middle; entry != entries.end(); ++entry) {
    key_bytes_ -= (*entry)->first.size();
    keys_.erase(*entry);
  }
  is_complete_ = false;
}

std::vector<MissedKey> MissedKeys::ranked() const {
  // Ties are broken by the key, so that a report does not depend on the hash table.
  std::vector<std::pair<std::string, MissedKey>> entries(keys_.begin(), keys_.end());
  std::ranges::sort(entries, [](const auto& one, const auto& other) {
    return std::tie(other.second.count, one.first) < std::tie(one.second.count, other.first);
  });
  std::vector<MissedKey> keys;
  keys.reserve(entries.size());
  for (auto& entry : entries) {
    keys.push_back(std::move(entry.second));
  }
  return keys;
}

}  // namespace tenon::job
