// How keys come from the store into the cache.

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "common/error.h"
#include "runtime/abi/frame.h"
#include "runtime/state/key_cache.h"
#include "runtime/table/keyed_table.h"

namespace tenon::runtime {
namespace {

constexpr size_t kBytesForAnAbsentKey = 80;

/// Writes a row that has the key of a tuple, and is NULL otherwise.
void pack_key(const SideCode& code, const ValueArray* keys, uint32_t tuple, char* row) {
  std::memset(row, 0, code.layout.stride);
  for (size_t key = 0; key < code.key_fields.size(); ++key) {
    const RowField& field = code.layout.fields[code.key_fields[key]];
    if (keys[key].valid[tuple] == 0) {
      continue;
    }
    code.layout.set_valid(row, field);
    if (field.type.is_bytes()) {
      const auto text = load<Datum>(keys[key].values + (tuple * sizeof(Datum))).bytes();
      pack_bytes(row + field.offset, text.data(), text.size());
    } else {
      const size_t width = size_of(field.type.storage());
      std::memcpy(row + field.offset, keys[key].values + (tuple * width), width);
    }
  }
}

}  // namespace

class KeyCache::Wishes {
 public:
  bool empty() const { return askers_.empty(); }
  void add(std::string_view key, uint32_t asker) {
    keys_.add(key);
    askers_.push_back(asker);
  }

  /// Asks the store for them all at once. Each key is asked for once, by its first asker.
  void look_up(Store& store, const std::function<void(const Wish&, std::string_view)>& found,
               const std::function<void(const Wish&)>& absent) const {
    std::vector<Wish> wishes(askers_.size());
    for (size_t index = 0; index < wishes.size(); ++index) {
      wishes[index] = {keys_[index], askers_[index]};
    }
    std::ranges::sort(wishes, {}, [](const Wish& wish) { return std::tie(wish.key, wish.asker); });
    wishes.erase(std::ranges::unique(wishes, {}, &Wish::key).begin(), wishes.end());
    std::vector<std::string_view> keys(wishes.size());
    std::ranges::transform(wishes, keys.begin(), &Wish::key);
    std::vector<bool> is_found(wishes.size());
    store.get(keys, [&](size_t place, std::string_view value) {
      is_found[place] = true;
      found(wishes[place], value);
    });
    for (size_t place = 0; place < wishes.size() && absent; ++place) {
      if (!is_found[place]) {
        absent(wishes[place]);
      }
    }
  }

 private:
  EntryList keys_;
  std::vector<uint32_t> askers_;
};

void KeyCache::wish_for_row(const char* row, uint64_t hash, uint32_t asker, Wishes& wishes) {
  if (const uint32_t head = table_.head_of(row, hash); head != 0) {
    note_used({&head, 1});
    return;
  }
  if (!may_be_away(hash)) {
    return;
  }
  key_ = shelf_key(journal_.space(), Shelf::Rows);
  append_key(table_.code().layout, table_.code().key_fields, row, key_);
  if (!absent_.contains(key_) && !journal_.is_erased(key_)) {
    wishes.add(key_, asker);
  }
}

Pager::Fetched KeyCache::fetch(const ValueArray* keys, std::span<const uint32_t> tuples) {
  const auto count = static_cast<uint32_t>(tuples.size());
  if (table_.away.keys == 0) {
    return {.ready = count};
  }
  const SideCode& code = table_.code();
  const size_t stride = code.layout.stride;
  const Buffer rows(count * stride);
  for (uint32_t index = 0; index < count; ++index) {
    pack_key(code, keys, tuples[index], rows.data() + (index * stride));
  }
  std::array<uint64_t, kFrame> hashes;
  code.key.hash(rows.data(), kInOrder.data(), count, hashes.data());
  Wishes wishes;
  for (uint32_t index = 0; index < count; ++index) {
    wish_for_row(rows.data() + (index * stride), hashes[index], index, wishes);
  }
  return grant(wishes, count, Purpose::Repeat);
}

/// The row that a change replaces may have any key. An entry that is out of date only leads to a
/// key without that row.
void KeyCache::wish_for_owners(std::span<const PackedRow> changes, Wishes& wishes) {
  const SideCode& code = table_.code();
  Wishes owners;
  for (uint32_t index = 0; index < changes.size(); ++index) {
    if (may_be_away(changes[index].identity_hash) &&
        static_cast<const KeyedTable&>(table_).find_same(changes[index]) == 0) {
      key_ = shelf_key(journal_.space(), Shelf::Owners);
      append_key(code.layout, *code.identity_fields, changes[index].bytes, key_);
      owners.add(key_, index);
    }
  }
  const auto wish_for_key = [&](const Wish& owner, std::string_view join_key) {
    key_ = shelf_key(journal_.space(), Shelf::Rows).append(join_key);
    if (!journal_.is_erased(key_)) {
      wishes.add(key_, owner.asker);
    }
  };
  owners.look_up(store_, wish_for_key, nullptr);
}

uint32_t KeyCache::fetch_for(std::span<const PackedRow> changes, Purpose purpose) {
  if (!left_in_store_.empty()) {
    left_in_store_.clear();
  }
  if (table_.away.keys == 0) {
    return changes.size();
  }
  for (size_t index = 0; evicted_ && index < changes.size(); ++index) {
    evicted_->prefetch_for(changes[index].key_hash);
  }
  Wishes wishes;
  for (uint32_t index = 0; index < changes.size(); ++index) {
    wish_for_row(changes[index].bytes, changes[index].key_hash, index, wishes);
  }
  if (journal_.keeps_owners()) {
    wish_for_owners(changes, wishes);
  }
  return grant(wishes, changes.size(), purpose).ready;
}

bool KeyCache::try_to_append(const PackedRow& change) {
  const RowLayout& layout = table_.code().layout;
  if (left_in_store_.empty() || (change.bytes[layout.flags] & (kPassed | kNullKey)) != kPassed) {
    return false;
  }
  key_ = shelf_key(journal_.space(), Shelf::Rows);
  append_key(layout, table_.code().key_fields, change.bytes, key_);
  if (!left_in_store_.contains(key_)) {
    return false;
  }
  journal_.append(change.bytes);
  ++table_.away.rows;
  if (journal_.spec().due_time != nullptr) {
    look_from(journal_.spec().due_time_in(change.bytes));
  }
  return true;
}

std::vector<uint32_t> KeyCache::fetch_due(int64_t time) {
  trim();
  const std::string shelf = shelf_key(journal_.space(), Shelf::Times);
  // Each row that is due, and then the first that is not.
  std::vector<std::string> places;
  Wishes wishes;
  store_.scan(shelf + *due_from_, end_of_keys(shelf), [&](std::string_view key, auto /*value*/) {
    const std::string& place = places.emplace_back(key.substr(shelf.size()));
    if (time_at(place.data()) > time || places.size() > due_rows_) {
      return false;
    }
    const size_t key_bytes = place.size() - sizeof(int64_t) - sizeof(uint64_t);
    key_ = shelf_key(journal_.space(), Shelf::Rows).append(place, sizeof(int64_t), key_bytes);
    if (!journal_.is_erased(key_)) {
      wishes.add(key_, places.size() - 1);
    }
    return true;
  });
  const bool has_next =
      !places.empty() && (places.size() > due_rows_ || time_at(places.back().data()) > time);
  std::vector<uint32_t> heads;
  const uint32_t ready =
      grant(wishes, places.size() - (has_next ? 1 : 0), Purpose::Change, &heads).ready;
  due_from_ = ready < places.size() ? std::optional(std::move(places[ready])) : std::nullopt;
  return heads;
}

uint32_t KeyCache::head_in_table(std::string_view entry) {
  EntryReader(entry).unpack(table_.code().layout, row_.data());
  return table_.head_of(row_.data(), table_.prepare(row_.data()).key_hash);
}

void KeyCache::install(const EntryList& entries, size_t keys) {
  const size_t rows = journal_.install(entries);
  table_.away.rows -= std::min(rows, table_.away.rows);
  table_.away.keys -= keys;
  fetched_keys_ += keys;
}

/// A larger key would push out so many others that the job would do little but fetch.
void KeyCache::check_fits(size_t key_bytes) const {
  if (key_bytes > most_key_bytes_) {
    throw Error(
        ErrorKind::Limit,
        fmt::format("the rows of {} for the key {} take more than {} bytes", table_.code().alias,
                    describe_key(table_.code().key_names, table_.key_of(row_.data())),
                    most_key_bytes_),
        {}, "on disk too, all the rows of one key must fit in memory: SET memory_limit higher");
  }
}

size_t KeyCache::install_whole_key(std::string_view key, std::string_view head) {
  if (journal_.has_appended()) {
    keeper_->write(journal_);
  }
  // Before the head of a list lie only rows that were erased, which a search must step over.
  std::string first(key);
  append_number(versioned_ != nullptr ? 0 : EntryReader(head).facts().number, first);
  EntryList entries;
  EntryReader(head).unpack(table_.code().layout, row_.data());
  ArrivalOrder order([&](std::string_view entry) {
    entries.add(entry);
    check_fits(entries.bytes() + (entries.size() * table_.code().layout.stride));
  });
  order.add(head);
  store_.scan(first, end_of_keys(std::string(key)), [&](auto /*key*/, std::string_view entry) {
    order.add(entry);
    return true;
  });
  order.finish();
  install(entries, 1);
  return entries.bytes();
}

Pager::Fetched KeyCache::grant(Wishes& wishes, uint32_t askers, Purpose purpose,
                               std::vector<uint32_t>* heads) {
  Fetched fetched{.ready = askers};
  if (wishes.empty()) {
    return fetched;
  }
  // A wish by primary key or by time does not know whether its key is here.
  const bool may_be_here = heads != nullptr || journal_.keeps_owners();
  EntryList only_rows;
  EntryList found_heads;
  std::vector<std::pair<Wish, size_t>> longer;
  const auto take = [&](const Wish& wish, std::string_view entry) {
    const bool is_wanted = !may_be_here || head_in_table(entry) == 0;
    const bool has_more = EntryReader(entry).facts().has_more;
    if (has_more && purpose == Purpose::Append) {
      left_in_store_.emplace(wish.key);
    } else if (is_wanted && has_more) {
      longer.emplace_back(wish, found_heads.size());
    } else if (is_wanted) {
      only_rows.add(entry);
    }
    if (has_more || heads != nullptr) {
      found_heads.add(entry);
    }
  };
  const auto remember = [&](const Wish& wish) {
    if (purpose == Purpose::Repeat && absent_.emplace(wish.key).second) {
      absent_bytes_ += wish.key.size() + kBytesForAnAbsentKey;
    }
  };
  wishes.look_up(store_, take, remember);

  fetched.has_new_rows = only_rows.size() > 0 || !longer.empty();
  install(only_rows, only_rows.size());
  // Keys of many rows come only as far as there is room for them.
  std::ranges::sort(longer, {}, [](const auto& each) { return each.first.asker; });
  size_t bytes = 0;
  for (uint32_t last_asker = 0; const auto& [wish, head] : longer) {
    if (bytes > most_bytes_ / 8 && wish.asker > last_asker) {
      fetched.ready = wish.asker;
      break;
    }
    bytes += install_whole_key(wish.key, found_heads[head]);
    last_asker = wish.asker;
  }
  table_.publish();
  for (size_t index = 0; heads != nullptr && index < found_heads.size(); ++index) {
    if (const uint32_t head = head_in_table(found_heads[index]); head != 0) {
      heads->push_back(head);
    }
  }
  return fetched;
}

}  // namespace tenon::runtime
