#include "runtime/table/live_ranges.h"

#include <algorithm>
#include <bit>

#include "runtime/table/network_index.h"
#include "runtime/table/range_index.h"

namespace tenon::runtime {
namespace {

constexpr std::pair<UInt128, UInt128> kNoStarts = {1, 0};

/// The distance from the least BIGINT.
UInt128 from_least(Int128 value) {
  return std::max<Int128>(value - INT64_MIN, 0);
}

}  // namespace

int64_t LiveRanges::bound_of(uint32_t row, size_t field) const {
  return load<int64_t>(rows_.at(row) + code_.layout.fields[field].offset);
}

LiveRanges::Entry LiveRanges::entry_of(uint32_t row) const {
  const uint64_t hash = index_.hash_of(rows_.at(row));
  if (code_.network_field) {
    const Inet network =
        Inet::of(code_.layout.datum_of(rows_.at(row), *code_.network_field)->bytes());
    return {network.first(), hash, (2U * network.length) + (network.is_v6 ? 1 : 0), row};
  }
  const Int128 low = bound_of(row, code_.bounds->low_field);
  const auto length =
      static_cast<uint64_t>(std::max<Int128>(bound_of(row, code_.bounds->high_field) - low, 0));
  return {from_least(low), hash, static_cast<uint32_t>(std::bit_width(length)), row};
}

void LiveRanges::add(uint32_t row) {
  const Entry entry = entry_of(row);
  entries_.emplace(entry, arrivals_++);
  ++class_sizes_[entry.size_class];
}

void LiveRanges::remove(uint32_t row) {
  const Entry entry = entry_of(row);
  class_sizes_[entry.size_class] -= entries_.erase(entry);
}

std::pair<UInt128, UInt128> LiveRanges::starts_for(const ProbeScratch& scratch, uint64_t tuple,
                                                   uint32_t size_class) const {
  if (!code_.network_field) {
    return {from_least(scratch.points[1][tuple] - (Int128{1} << size_class)),
            from_least(scratch.points[0][tuple])};
  }
  const std::optional<Inet> address = address_of(scratch, tuple);
  const auto length = static_cast<uint8_t>(size_class / 2);
  if (!address || address->is_v6 != (size_class % 2 == 1) || address->length < length) {
    return kNoStarts;
  }
  const UInt128 first = Inet{address->address, length}.first();
  return {first, first};
}

void LiveRanges::collect(const ProbeScratch& scratch, uint64_t tuple,
                         Counted<uint32_t>& rows) const {
  const char* const head = rows_.at(scratch.heads[tuple]);
  const uint64_t hash = index_.hash_of(head);
  Counted<std::pair<uint64_t, uint32_t>> found(rows.get_allocator().account);
  for (uint32_t size_class = 0; size_class < kClasses; ++size_class) {
    if (class_sizes_[size_class] == 0) {
      continue;
    }
    const auto [least, most] = starts_for(scratch, tuple, size_class);
    const Entry end{most, hash, size_class, UINT32_MAX};
    for (auto each = least <= most ? entries_.lower_bound({least, hash, size_class})
                                   : entries_.end();
         each != entries_.end() && each->first < end; ++each) {
      const uint32_t row = each->first.row;
      const bool reaches =
          !code_.bounds || bound_of(row, code_.bounds->high_field) >= scratch.points[1][tuple];
      if (reaches && code_.key.same(head, rows_.at(row))) {
        found.emplace_back(each->second, row);
      }
    }
  }
  std::ranges::sort(found);
  for (const auto& [arrival, row] : found) {
    rows.push_back(row);
  }
}

uint32_t first_in_live_range(const TableView* table, const ProbeScratch* scratch, uint64_t tuple,
                             RangeMatches* matches) {
  return matches->first_of([&](Counted<uint32_t>& rows) {
    if (scratch->heads[tuple] != 0) {
      table->live_ranges->collect(*scratch, tuple, rows);
    }
  });
}

}  // namespace tenon::runtime
