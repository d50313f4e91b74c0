#include "runtime/table/frozen_table.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <span>

#include "common/error.h"
#include "common/parallel.h"

namespace tenon::runtime {
namespace {

/// A direct index may have this many slots for each row, about what a hash index and a compare
/// cost, and any table may have as many as fit in the second-level cache.
constexpr uint64_t kDirectSlotsPerRow = 4;
constexpr uint64_t kFreeDirectSlots = uint64_t{1} << 17;
/// Putting a larger table in key order would cost more than many probes.
constexpr size_t kMostBytesReordered = size_t{16} << 20;

}  // namespace

void FrozenTable::freeze(Parallelism parallelism, size_t partition_rows) {
  rows_.trim();
  row_count_ = rows_.size();
  std::optional<Buffer> indexed = index_rows(parallelism, partition_rows);
  const bool repeats = indexed.has_value();

  if (repeats || code_->order) {
    Groups groups = group_rows(std::move(indexed));
    check_repeats(groups);
    if (code_->order) {
      order_versions(groups, parallelism);
    } else if (code_->bounds) {
      index_ranges(groups);
    } else if (code_->network_field) {
      index_networks(groups);
    } else if (code_->keeps == SideCode::Keeps::Latest) {
      keep_latest(groups);
    } else if (code_->keeps == SideCode::Keeps::All) {
      place_side_by_side(groups, parallelism);
    }
  }
  if (access_.finder == Finder::Direct && access_.spread == Spread::Unique) {
    simplify_direct(parallelism);
  }
  view_.rows = rows_.at(0);
  view_.has_padded_text = true;
  if (index_) {
    index_->show(view_);
  }
}

size_t FrozenTable::bytes() const {
  const bool has_slots = access_.finder == Finder::Direct && view_.slots != nullptr;
  const size_t direct = has_slots ? view_.size * sizeof(uint32_t) : 0;
  const size_t versions = versions_.empty() ? 0
                                            : (versions_.size() * sizeof(VersionSpan)) +
                                                  (rows_.size() * sizeof(uint32_t));
  return rows_.bytes() + direct + key_bits_.capacity() + versions + times_.capacity() +
         groups_.capacity() + (index_ ? index_->bytes() : 0) + (ranges_ ? ranges_->bytes() : 0) +
         (networks_ ? networks_->bytes() : 0);
}

Buffer FrozenTable::zeroed_numbers(size_t count) const {
  Buffer zeros = numbers(count);
  std::memset(zeros.data(), 0, count * sizeof(uint32_t));
  return zeros;
}

bool FrozenTable::choose_direct() {
  if (!code_->has_integer_key) {
    return false;
  }
  key_ = IntegerField(rows_.layout().fields[code_->key_fields[0]]);
  const uint64_t most_slots =
      std::min<uint64_t>((kDirectSlotsPerRow * rows_.size()) + kFreeDirectSlots, INT32_MAX);
  int64_t least = rows_.size() == 0 ? 0 : integer_key(1);
  int64_t most = least;
  for (uint32_t row = 1; row < rows_.end(); ++row) {
    const int64_t key = integer_key(row);
    least = std::min(least, key);
    most = std::max(most, key);
    if (Int128{most} - least >= most_slots) {
      return false;
    }
  }
  view_.least_key = least;
  view_.size = most - least + 1;
  direct_ = zeroed_numbers(view_.size + 1);
  view_.slots = direct_.data<uint32_t>();
  return true;
}

std::optional<std::pair<int64_t, int64_t>> FrozenTable::key_range() const {
  if (!code_->has_integer_key || rows_.size() == 0) {
    return std::nullopt;
  }
  std::pair range(integer_key(1), integer_key(1));
  for (uint32_t row = 2; row < rows_.end(); ++row) {
    range = {std::min(range.first, integer_key(row)), std::max(range.second, integer_key(row))};
  }
  return range;
}

void FrozenTable::simplify_direct(Parallelism parallelism) {
  auto* const slots = direct_.data<uint32_t>();
  // Where filters have removed a tenth of the rows, about as many probes will miss.
  if (rows_.size() * 10 < counters.rows_read * 9) {
    key_bits_ = zeroed_numbers((view_.size / 32) + 1);
    auto* const words = key_bits_.data<uint32_t>();
    for (size_t slot = 0; slot < view_.size; ++slot) {
      words[slot / 32] |= (slots[slot] != 0 ? 1U : 0U) << (slot % 32);
    }
    view_.key_bits = words;
  }
  if (key_count_ < view_.size || key_count_ < rows_.size()) {
    return;
  }
  // Every key is there, so its row can be found without the index.
  if (!std::is_sorted(slots, slots + view_.size)) {
    if (rows_.size() * view_.stride > kMostBytesReordered) {
      return;
    }
    for (uint32_t row = 1; row < rows_.end(); ++row) {
      slots[row] = integer_key(row) - view_.least_key + 1;
    }
    rows_.permute(slots, parallelism);
  }
  direct_ = {};
  view_.slots = nullptr;
}

std::optional<Buffer> FrozenTable::index_rows(Parallelism parallelism, size_t partition_rows) {
  std::optional<Buffer> indexed;
  std::once_flag first_repeat;
  std::atomic<uint32_t*> others = nullptr;
  const auto on_repeat = [&](uint32_t row, uint32_t other) {
    if (others.load(std::memory_order_acquire) == nullptr) {
      std::call_once(first_repeat, [&] {
        others = indexed.emplace(zeroed_numbers(rows_.end())).data<uint32_t>();
      });
    }
    others.load(std::memory_order_acquire)[row] = other;
  };

  if (code_->key_fields.empty()) {
    access_.finder = Finder::Keyless;
    key_count_ = view_.first_row = std::min<size_t>(rows_.size(), 1);
    for (uint32_t row = 2; row < rows_.end(); ++row) {
      on_repeat(row, 1);
    }
  } else if (choose_direct()) {
    access_.finder = Finder::Direct;
    for (uint32_t row = 1; row < rows_.end(); ++row) {
      uint32_t& slot = direct_.data<uint32_t>()[integer_key(row) - view_.least_key];
      if (slot == 0) {
        slot = row;
        ++key_count_;
      } else {
        on_repeat(row, slot);
      }
    }
  } else {
    index_.emplace(rows_, code_->has_integer_key ? RowKey(rows_.layout(), code_->key_fields[0])
                                                 : RowKey(code_->key));
    key_count_ = index_->insert_all(parallelism, partition_rows, on_repeat);
  }
  return indexed;
}

FrozenTable::Groups FrozenTable::group_rows(std::optional<Buffer> indexed) const {
  const Buffer others = indexed ? std::move(*indexed) : zeroed_numbers(rows_.end());
  Groups groups{numbers(rows_.end()), Counted<uint32_t>(key_count_ + 1, rows_.account()),
                Counted<uint32_t>(key_count_ + 1, rows_.account())};
  auto* const group_of = groups.of_row.data<uint32_t>();
  const auto* const other_of = others.data<uint32_t>();

  uint32_t count = 0;
  for (uint32_t row = 1; row < rows_.end(); ++row) {
    group_of[row] = count;
    groups.heads[count] = row;
    count += other_of[row] == 0 ? 1 : 0;
  }
  groups.heads.pop_back();

  for (uint32_t row = 1; row < rows_.end(); ++row) {
    group_of[row] = group_of[other_of[row] == 0 ? row : other_of[row]];
    ++groups.starts[group_of[row] + 1];
  }
  std::partial_sum(groups.starts.begin(), groups.starts.end(), groups.starts.begin());
  return groups;
}

void FrozenTable::check_repeats(const Groups& groups) const {
  if (!code_->keys_are_unique && !code_->max_rows_for_key) {
    return;
  }
  const uint64_t most = most_rows_for_key();
  // By row, so that the key that is named does not depend on the threads.
  for (uint32_t row = 1; row < rows_.end(); ++row) {
    const uint32_t group = groups.of_row.data<uint32_t>()[row];
    const uint32_t count = groups.starts[group + 1] - groups.starts[group];
    if (count > most) {
      throw too_many_rows(rows_.at(row), std::to_string(count));
    }
  }
}

void FrozenTable::reindex(const Counted<uint32_t>& heads) {
  if (access_.finder == Finder::Keyless) {
    view_.first_row = heads.front();
  } else if (access_.finder == Finder::Direct) {
    for (const uint32_t head : heads) {
      direct_.data<uint32_t>()[integer_key(head) - view_.least_key] = head;
    }
  } else {
    index_->reset(heads.size());
    index_->insert_distinct(heads.data(), heads.size());
  }
}

void FrozenTable::keep_latest(Groups& groups) {
  for (uint32_t row = 1; row < rows_.end(); ++row) {
    groups.heads[groups.of_row.data<uint32_t>()[row]] = row;
  }
  reindex(groups.heads);
  row_count_ = key_count_;
}

void FrozenTable::place_side_by_side(Groups& groups, Parallelism parallelism) {
  access_.spread = Spread::Adjacent;
  for (size_t group = 0; group < key_count_; ++group) {
    groups.heads[group] = groups.starts[group] + 1;
  }
  // Each row's group becomes its place, and each group's start its last place.
  auto* const places = groups.of_row.data<uint32_t>();
  for (uint32_t row = 1; row < rows_.end(); ++row) {
    places[row] = ++groups.starts[places[row]];
  }
  if (index_) {
    // It is built anew, and its memory may be needed until then.
    index_->reset(0);
  }
  rows_.permute(places, parallelism);
  for (uint32_t row = 1, group = 0; row < rows_.end(); ++row) {
    const uint32_t following = groups.starts[group] - row;
    rows_.flags(row) = (rows_.flags(row) & ~kFollowing) | std::min<uint32_t>(following, kFollowing);
    group += following == 0 ? 1 : 0;
  }
  reindex(groups.heads);
}

void FrozenTable::number_heads(const Groups& groups) {
  for (size_t group = 0; group < key_count_; ++group) {
    rows_.number(groups.heads[group], rows_.layout().link) = group;
  }
}

void FrozenTable::index_networks(const Groups& groups) {
  const RowLayout& layout = rows_.layout();
  const Buffer memory(rows_.account(), rows_.size() * sizeof(NetworkIndex::Entry));
  const std::span entries(memory.data<NetworkIndex::Entry>(), rows_.size());
  for (uint32_t row = 1; row < rows_.end(); ++row) {
    const Inet network = Inet::of(layout.datum_of(rows_.at(row), *code_->network_field)->bytes());
    entries[row - 1] = {network.first(), groups.of_row.data<uint32_t>()[row], row, network.length,
                        network.is_v6};
  }
  number_heads(groups);
  view_.networks =
      &networks_.emplace(entries, key_count_, layout.stride, layout.link, rows_.account());
  access_.spread = networks_->is_disjoint() ? Spread::DisjointNetworks : Spread::NestedNetworks;
}

void FrozenTable::index_ranges(Groups& groups) {
  const RowLayout& layout = rows_.layout();
  const uint32_t low = layout.fields[code_->bounds->low_field].offset;
  const uint32_t high = layout.fields[code_->bounds->high_field].offset;
  const Buffer memory(rows_.account(), rows_.size() * sizeof(RangeIndex::Entry));
  const std::span entries(memory.data<RangeIndex::Entry>(), rows_.size());
  Counted<uint32_t> next = groups.starts;
  for (uint32_t row = 1; row < rows_.end(); ++row) {
    const uint32_t group = groups.of_row.data<uint32_t>()[row];
    entries[next[group]++] = {load<int64_t>(rows_.at(row) + low),
                              load<int64_t>(rows_.at(row) + high), row};
  }
  number_heads(groups);
  view_.ranges = &ranges_.emplace(entries, std::move(groups.starts), code_->bounds->one_point,
                                  layout.stride, layout.link);
  access_.spread = ranges_->is_disjoint() ? Spread::DisjointRanges : Spread::OverlappingRanges;
}

}  // namespace tenon::runtime
