#include "runtime/table/network_index.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "common/prefetch.h"
#include "runtime/abi/row_layout.h"
#include "runtime/table/range_index.h"

namespace tenon::runtime {
namespace {

/// The leading bits, which are all that its family has.
template <typename Address>
Address narrowed(UInt128 address) {
  return static_cast<Address>(address >> (128 - (8 * sizeof(Address))));
}

}  // namespace

template <typename Address>
void NetworkIndex::Stretches<Address>::add(UInt128 first, uint32_t node) {
  if (firsts.own.size() == starts.own.back() || firsts.own.back() != narrowed<Address>(first)) {
    firsts.own.push_back(narrowed<Address>(first));
    nodes.own.push_back(0);
  }
  nodes.own.back() = node;
}

template <typename Address>
void NetworkIndex::add_group(std::span<const Entry> entries, Stretches<Address>& stretches) {
  // The networks that hold the present address, from the outermost on, each with its last address.
  std::vector<std::pair<uint32_t, UInt128>> open;
  const auto innermost = [&] { return open.empty() ? 0 : open.back().first; };
  const auto close_before = [&](UInt128 address) {
    while (!open.empty() && open.back().second < address) {
      const UInt128 last = open.back().second;
      open.pop_back();
      stretches.add(last + 1, innermost());
    }
  };
  stretches.add(0, 0);
  for (const Entry& entry : entries) {
    close_before(entry.first);
    const uint32_t outer = innermost();
    is_disjoint_ = is_disjoint_ && outer == 0;
    nodes_.own.push_back({entry.row,
                          outer == 0 ? entry.row : std::min(entry.row, nodes_.own[outer].first_row),
                          outer, entry.length});
    // A network that is there twice takes its own place, so that at most 129 are open.
    if (outer != 0 && nodes_.own[outer].length == entry.length) {
      open.pop_back();
    }
    open.emplace_back(nodes_.own.size() - 1, Inet{entry.first, entry.length}.last());
    stretches.add(entry.first, innermost());
  }
  close_before(~UInt128{0});
  stretches.longest = std::max<uint32_t>(stretches.longest,
                                         stretches.firsts.own.size() - stretches.starts.own.back());
  stretches.starts.own.push_back(stretches.firsts.own.size());
}

NetworkIndex::NetworkIndex(std::span<Entry> entries, size_t groups, uint32_t stride, uint32_t link,
                           const Account& account)
    : nodes_(account), v4_(account), v6_(account), stride_(stride), link_(link) {
  const auto rank_of = [](const Entry& entry) {
    return std::tie(entry.group, entry.is_v6, entry.first, entry.length);
  };
  if (!std::ranges::is_sorted(entries, {}, rank_of)) {
    std::ranges::sort(entries, {}, rank_of);
  }
  nodes_.own.reserve(entries.size() + 1);
  nodes_.own.emplace_back();
  v4_.starts.own.push_back(0);
  v6_.starts.own.push_back(0);
  const auto take = [&](uint32_t group, bool is_v6) {
    const auto end = std::ranges::find_if(
        entries, [&](const Entry& entry) { return entry.group != group || entry.is_v6 != is_v6; });
    return std::span(std::exchange(entries, {end, entries.end()}).begin(), end);
  };
  for (uint32_t group = 0; group < groups; ++group) {
    add_group(take(group, false), v4_);
    add_group(take(group, true), v6_);
  }
}

template <typename Address>
void NetworkIndex::Stretches<Address>::save(ImageWriter& image) const {
  image.list(starts.items());
  image.list(firsts.items());
  image.list(nodes.items());
  image.value(longest);
}

template <typename Address>
void NetworkIndex::Stretches<Address>::map(ImageReader& image) {
  starts.map(image);
  firsts.map(image);
  nodes.map(image);
  longest = image.value<uint32_t>();
}

void NetworkIndex::save(ImageWriter& image) const {
  image.value(is_disjoint_);
  image.list(nodes_.items());
  v4_.save(image);
  v6_.save(image);
}

NetworkIndex::NetworkIndex(ImageReader& image, uint32_t stride, uint32_t link)
    : nodes_(Account()),
      v4_(Account()),
      v6_(Account()),
      stride_(stride),
      link_(link),
      is_disjoint_(image.value<bool>()) {
  nodes_.map(image);
  v4_.map(image);
  v6_.map(image);
}

size_t NetworkIndex::bytes() const {
  const auto of = [](const auto&... lists) { return (lists.items().size_bytes() + ...); };
  return of(nodes_, v4_.starts, v4_.firsts, v4_.nodes, v6_.starts, v6_.firsts, v6_.nodes);
}

template <typename Address>
void NetworkIndex::Stretches<Address>::search(std::span<const uint32_t> groups,
                                              std::span<const std::optional<Inet>> addresses,
                                              uint32_t* found) const {
  std::array<uint32_t, kFrame> tuples;
  std::array<uint32_t, kFrame> first;
  std::array<uint32_t, kFrame> length;
  std::array<Address, kFrame> sought;
  const std::span<const uint32_t> start_of = starts.items();
  const std::span<const uint32_t> node_of = nodes.items();
  uint32_t count = 0;
  for (uint32_t tuple = 0; tuple < addresses.size(); ++tuple) {
    if (addresses[tuple] && addresses[tuple]->is_v6 == (sizeof(Address) > 4)) {
      tuples[count] = tuple;
      first[count] = start_of[groups[tuple]];
      length[count] = start_of[groups[tuple] + 1] - first[count];
      sought[count++] = narrowed<Address>(addresses[tuple]->address);
    }
  }
  search_together(firsts.items().data(), longest, sought.data(), count, first.data(),
                  length.data());
  for (uint32_t index = 0; index < count; ++index) {
    found[tuples[index]] = node_of[first[index]];
  }
}

void NetworkIndex::locate(const char* rows, ProbeScratch& scratch, uint32_t count,
                          bool gives_rows) const {
  const std::span<const Node> nodes = nodes_.items();
  std::array<uint32_t, kFrame> groups;
  std::array<std::optional<Inet>, kFrame> addresses;
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    if (const uint32_t head = std::exchange(scratch.heads[tuple], 0); head != 0) {
      groups[tuple] = load<uint32_t>(rows + (size_t{head} * stride_) + link_);
      addresses[tuple] = address_of(scratch, tuple);
    }
  }
  v4_.search(groups, std::span(addresses).first(count), scratch.heads);
  v6_.search(groups, std::span(addresses).first(count), scratch.heads);
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    prefetch(&nodes[scratch.heads[tuple]]);
  }
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    uint32_t node = scratch.heads[tuple];
    // The address may be a network itself, which a smaller one does not hold.
    while (node != 0 && nodes[node].length > addresses[tuple]->length) {
      node = nodes[node].outer;
    }
    scratch.heads[tuple] = gives_rows ? nodes[node].first_row : node;
    prefetch(rows + (size_t{nodes[node].first_row} * stride_));
  }
}

void NetworkIndex::collect(uint32_t place, Counted<uint32_t>& rows) const {
  const std::span<const Node> nodes = nodes_.items();
  for (uint32_t node = place; node != 0; node = nodes[node].outer) {
    rows.push_back(nodes[node].row);
  }
  std::ranges::sort(rows);
}

void locate_networks(const TableView* table, ProbeScratch* scratch, uint32_t count,
                     bool gives_rows) {
  table->networks->locate(table->rows, *scratch, count, gives_rows);
}

uint32_t first_in_network(const TableView* table, uint32_t place, RangeMatches* matches) {
  return matches->first_of([&](Counted<uint32_t>& rows) { table->networks->collect(place, rows); });
}

}  // namespace tenon::runtime
