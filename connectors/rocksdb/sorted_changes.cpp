#include "connectors/rocksdb/sorted_changes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "common/prefetch.h"

namespace tenon::io {
namespace {

/// The first bytes of its key settle most comparisons, which then read nothing else.
struct Placed {
  std::array<uint64_t, 2> start{};
  const char* key = nullptr;
  uint32_t key_size = 0;
  /// The value follows the key. Less than 0 for an erasure.
  int32_t value_size = 0;

  explicit Placed(const runtime::Changes::Change& change)
      : key(change.key.data()),
        key_size(change.key.size()),
        value_size(change.value ? static_cast<int32_t>(change.value->size()) : -1) {
    change.key.copy(reinterpret_cast<char*>(start.data()), sizeof start);
    start = {std::byteswap(start[0]), std::byteswap(start[1])};
  }

  runtime::Changes::Change change() const {
    const std::string_view value(key + key_size, std::max(value_size, 0));
    return {{key, key_size}, value_size < 0 ? std::nullopt : std::optional(value)};
  }

  /// Of two changes to a key, the later comes first. They lie in the order in which they were made.
  bool operator<(const Placed& other) const {
    if (start != other.start) {
      return start < other.start;
    }
    const int order = change().key.compare(other.change().key);
    return order != 0 ? order < 0 : key > other.key;
  }
};

}  // namespace

void visit_sorted(const runtime::Changes& changes,
                  const std::function<void(const runtime::Changes::Change&)>& visit) {
  size_t count = 0;
  changes.visit([&](const runtime::Changes::Change& /*change*/) { ++count; });
  std::vector<Placed> all;
  all.reserve(count);
  changes.visit([&](const runtime::Changes::Change& change) { all.emplace_back(change); });
  if (!std::ranges::is_sorted(all, std::less())) {
    std::ranges::sort(all, std::less());
  }
  constexpr size_t kAhead = 8;
  constexpr size_t kCacheLine = 64;
  std::string_view last_key;
  for (size_t index = 0; index < all.size(); ++index) {
    const char* const ahead = all[std::min(index + kAhead, all.size() - 1)].key;
    prefetch(ahead);
    prefetch(ahead + kCacheLine);
    const runtime::Changes::Change change = all[index].change();
    if (std::exchange(last_key, change.key) != change.key) {
      visit(change);
    }
  }
}

}  // namespace tenon::io
