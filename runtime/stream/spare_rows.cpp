#include "runtime/stream/spare_rows.h"

#include <utility>
#include <vector>

namespace tenon::runtime {
namespace {

/// At least so many deleted rows are kept, or so many of their bytes.
constexpr size_t kDeletedRows = 16'384;
constexpr size_t kDeletedBytes = size_t{8} << 20;

KeyKernels primary_key_kernels(const SideCode& code) {
  return code.identity.same != nullptr ? code.identity : code.key;
}

}  // namespace

SpareRows::Shelf::Shelf(const Table& table)
    : rows(table.code().layout, table.rows().account()),
      index(rows, primary_key_kernels(table.code())) {}

uint32_t SpareRows::Shelf::find(const char* packed) const {
  const uint32_t* slot = index.size() == 0 ? nullptr : index.find(packed);
  return slot == nullptr ? 0 : index.row_in(slot);
}

void SpareRows::Shelf::erase(const char* packed) {
  if (const uint32_t row = find(packed); row != 0) {
    index.erase(index.find(packed));
    rows.remove(row);
  }
}

SpareRows::SpareRows(const Table& table) : table_(table) {
  for (std::unique_ptr<Shelf>& shelf : shelves_) {
    shelf = std::make_unique<Shelf>(table);
  }
}

void SpareRows::make_room(size_t changes) {
  const RowStore& newer = shelves_[kNewer]->rows;
  if (newer.size() >= kDeletedRows || newer.bytes() >= kDeletedBytes) {
    shelves_[kOlder] = std::exchange(shelves_[kNewer], std::make_unique<Shelf>(table_));
  }
  for (const Place place : {kNewer, kUnstored}) {
    shelves_[place]->rows.room_to_add(changes);
    shelves_[place]->index.reserve(changes);
  }
}

size_t SpareRows::loose_bytes(size_t more_changes) const {
  size_t bytes = 0;
  for (const std::unique_ptr<Shelf>& shelf : shelves_) {
    bytes += shelf->rows.loose_bytes() + shelf->rows.loose_bytes_to_add(more_changes);
  }
  return bytes;
}

size_t SpareRows::bytes() const {
  size_t bytes = 0;
  for (const std::unique_ptr<Shelf>& shelf : shelves_) {
    bytes += shelf->rows.bytes();
  }
  return bytes;
}

void SpareRows::keep(const char* packed, Kind kind) {
  Shelf& shelf = *shelves_[kind == Kind::Unstored ? kUnstored : kNewer];
  shelf.erase(packed);
  shelf.index.reserve(1);
  const uint32_t row = shelf.rows.add(packed);
  shelf.rows.flags(row) |= kChained;
  shelf.index.insert(shelf.index.hash_of(packed), row);
}

void SpareRows::note_deleted(const char* packed) {
  if (const StoredRow found = find(packed, Kind::Unstored)) {
    keep(found.rows->at(found.row), Kind::Deleted);
    shelves_[kUnstored]->erase(packed);
  }
}

void SpareRows::forget(const char* packed) {
  for (const std::unique_ptr<Shelf>& shelf : shelves_) {
    shelf->erase(packed);
  }
}

StoredRow SpareRows::find(const char* packed, Kind kind) const {
  const auto look_on = [&](Place place) {
    return StoredRow{&shelves_[place]->rows, shelves_[place]->find(packed)};
  };
  const StoredRow found = look_on(kind == Kind::Unstored ? kUnstored : kNewer);
  return found || kind == Kind::Unstored ? found : look_on(kOlder);
}

void SpareRows::visit(
    const std::function<void(const RowStore&, Kind, std::span<const uint32_t>)>& visit) const {
  for (const Place place : {kOlder, kNewer, kUnstored}) {
    const RowStore& rows = shelves_[place]->rows;
    std::vector<uint32_t> ids;
    for (uint32_t row = 1; row < rows.end(); ++row) {
      if ((rows.flags(row) & kChained) != 0) {
        ids.push_back(row);
      }
    }
    visit(rows, place == kUnstored ? Kind::Unstored : Kind::Deleted, ids);
  }
}

}  // namespace tenon::runtime
