#include "runtime/table/mapped_table.h"

namespace tenon::runtime {
namespace {

/// A VersionSpan, with an offset for its pointer.
struct SavedSpan {
  uint64_t rows;
  uint32_t count;
  uint32_t padding = 0;
};
static_assert(sizeof(SavedSpan) == sizeof(VersionSpan) &&
              offsetof(SavedSpan, count) == offsetof(VersionSpan, count));

template <typename T>
void save_if_there(const T* items, size_t count, ImageWriter& image) {
  image.list(std::span(items, items == nullptr ? 0 : count));
}

void save_index(const Table& table, ImageWriter& image) {
  const TableView& view = table.view();
  image.value(view.size);
  image.value(view.least_key);
  image.value(view.row_mask);
  image.value(view.first_row);
  const bool is_direct = table.access().finder == Finder::Direct;
  save_if_there(view.slots, is_direct ? view.size + 1 : view.size * kBucketSlots, image);
  save_if_there(view.key_bits, (view.size / 32) + 1, image);
}

void save_versions(const Table& table, ImageWriter& image) {
  const std::span spans(table.view().versions, table.key_count());
  image.begin_list(table.rows().size());
  uint64_t next = image.position();
  for (const VersionSpan& span : spans) {
    image.bytes({reinterpret_cast<const char*>(span.rows), span.count * sizeof(uint32_t)});
  }
  image.begin_list(spans.size());
  for (const VersionSpan& span : spans) {
    image.value(SavedSpan{next, span.count});
    next += span.count * sizeof(uint32_t);
  }

  const VersionOrder order = table.version_order() ? *table.version_order() : VersionOrder{};
  save_if_there(order.times, order.end + 1, image);
  save_if_there(order.groups, order.end, image);
}

}  // namespace

void MappedTable::save(const Table& table, ImageWriter& image) {
  const auto [least, greatest] = table.key_range().value_or(std::pair(1, 0));
  image.value(Facts{table.row_count(), table.key_count(), table.bytes(), least, greatest});
  image.value(table.access());
  image.value(table.counters);
  image.value(table.common_flags());
  table.rows().save(image);
  save_index(table, image);

  const TableView& view = table.view();
  if (table.code().order) {
    save_versions(table, image);
  } else if (view.ranges != nullptr) {
    view.ranges->save(image);
  } else if (view.networks != nullptr) {
    view.networks->save(image);
  }
}

MappedTable::MappedTable(std::shared_ptr<const SideCode> code, const Account& account,
                         ImageReader& image, std::shared_ptr<const void> owner)
    : Table(std::move(code), account), owner_(std::move(owner)), facts_(image.value<Facts>()) {
  access_ = image.value<Access>();
  counters = image.value<TableCounters>();
  counters.build_nanos = 0;
  note_flags(image.value<uint64_t>());
  rows_.map(image);
  reservation_ = Reservation(account, facts_.bytes);
  view_.rows = rows_.at(0);
  view_.origin = image.origin();
  view_.has_padded_text = true;
  map_index(image);

  const RowLayout& layout = rows_.layout();
  const Spread spread = access_.spread;
  if (code_->order) {
    map_versions(image);
  } else if (spread == Spread::DisjointRanges || spread == Spread::OverlappingRanges) {
    view_.ranges = &ranges_.emplace(image, layout.stride, layout.link);
  } else if (spread == Spread::DisjointNetworks || spread == Spread::NestedNetworks) {
    view_.networks = &networks_.emplace(image, layout.stride, layout.link);
  }
}

void MappedTable::map_index(ImageReader& image) {
  view_.size = image.value<uint64_t>();
  view_.least_key = image.value<int64_t>();
  view_.row_mask = image.value<uint32_t>();
  view_.first_row = image.value<uint32_t>();
  view_.slots = image.list<uint32_t>().data();
  view_.key_bits = image.list<uint32_t>().data();
}

void MappedTable::map_versions(ImageReader& image) {
  image.list<uint32_t>();  // The spans point to these.
  view_.versions = image.list<VersionSpan>().data();
  const std::span<const int64_t> times = image.list<int64_t>();
  const std::span<const uint32_t> groups = image.list<uint32_t>();
  if (!times.empty()) {
    order_ = {times.data(), groups.data(), rows_.end(), facts_.keys};
  }
}

std::optional<std::pair<int64_t, int64_t>> MappedTable::key_range() const {
  if (facts_.least_key > facts_.greatest_key) {
    return std::nullopt;
  }
  return std::pair(facts_.least_key, facts_.greatest_key);
}

}  // namespace tenon::runtime
