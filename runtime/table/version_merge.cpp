#include "runtime/table/version_merge.h"

#include <algorithm>
#include <span>

#include "common/prefetch.h"
#include "common/processor.h"
#include "runtime/abi/frame.h"

namespace tenon::runtime {
namespace {

/// Passing more versions than this costs more than a search.
constexpr size_t kMostVersionsForAProbe = 8;

bool never_falls(const int64_t* times, uint32_t count) {
  return vectorised([=] {
    int64_t falls = 0;
#pragma omp simd reduction(| : falls)
    for (size_t tuple = 1; tuple < count; ++tuple) {
      falls |= times[tuple] < times[tuple - 1] ? 1 : 0;
    }
    return falls == 0;
  });
}

}  // namespace

VersionMerge::VersionMerge(const VersionOrder& order, const TableView& table, const SideCode& code,
                           Finder finder)
    : order_(order),
      table_(table),
      strictness_(code.order->strict ? 1 : 0),
      link_(finder == Finder::Direct ? std::nullopt : std::optional(code.layout.link)),
      newest_(order.keys + 1, Account::current()) {}

/// Goes on from where it is, or else begins a new walk at `first`. Says whether `last` is near.
bool VersionMerge::walk_to(int64_t first, int64_t last, size_t most_rows) {
  const auto is_near = [&](size_t row) {
    return order_.times[std::min<size_t>(row + most_rows, order_.end)] > last;
  };
  if ((next_ == 1 || order_.times[next_ - 1] <= first) && is_near(next_)) {
    return true;
  }
  const size_t row =
      std::upper_bound(order_.times + 1, order_.times + order_.end, first) - order_.times;
  if (!is_near(row)) {
    return false;
  }
  next_ = row;
  if (++walk_ == 0) {
    std::ranges::fill(newest_, Newest{});
    walk_ = 1;
  }
  return true;
}

/// The last version of a key before row `end`, or 0.
uint32_t VersionMerge::search(uint32_t group, uint32_t end) const {
  const VersionSpan& versions = table_.versions[group];
  const uintptr_t first = table_.origin + reinterpret_cast<uintptr_t>(versions.rows);
  const std::span rows(reinterpret_cast<const uint32_t*>(first), versions.count);
  const auto after = std::ranges::lower_bound(rows, end);
  return after == rows.begin() ? 0 : after[-1];
}

bool VersionMerge::merge(const KeyArray& keys, uint32_t count, uint32_t* heads) {
  const auto* const times = reinterpret_cast<const int64_t*>(keys.values);
  if (count < 2 || times[0] == INT64_MIN || times[count - 1] == INT64_MAX ||
      (keys.valid != kAllValid.data() && std::memchr(keys.valid, 0, count) != nullptr) ||
      !never_falls(times, count) ||
      !walk_to(times[0] - strictness_, times[count - 1] - strictness_,
               kMostVersionsForAProbe * count)) {
    return false;
  }
  for (size_t tuple = 0; link_ && tuple < count; ++tuple) {
    const char* const head = table_.rows + (size_t{heads[tuple]} * table_.stride);
    heads[tuple] = load<uint32_t>(head + *link_) + (heads[tuple] != 0 ? 1 : 0);
  }

  Newest* const newest = newest_.data();
  const VersionOrder order = order_;
  const int64_t strictness = strictness_;
  const uint32_t walk = walk_;
  uint32_t next = next_;
  newest[0] = {0, walk};
  for (size_t tuple = 0; tuple < count; ++tuple) {
    prefetch(times + tuple + kFrame);
    for (const int64_t time = times[tuple] - strictness; order.times[next] <= time; ++next) {
      newest[order.groups[next] + 1] = {next, walk};
      prefetch(table_.rows + (size_t{next} * table_.stride));
    }
    Newest& known = newest[heads[tuple]];
    if (known.walk != walk) [[unlikely]] {
      known = {search(heads[tuple] - 1, next), walk};
    }
    heads[tuple] = known.row;
  }
  next_ = next;
  return true;
}

bool merge_versions(ProbeScratch* scratch, const KeyArray* times, uint32_t count) {
  return scratch->merge != nullptr && scratch->merge->merge(*times, count, scratch->heads);
}

}  // namespace tenon::runtime
