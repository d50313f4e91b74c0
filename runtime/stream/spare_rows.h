#pragma once

#include <array>
#include <functional>
#include <memory>

#include "runtime/table/key_index.h"
#include "runtime/table/table.h"

namespace tenon::runtime {

/// A row, and the store that it lies in.
struct StoredRow {
  const RowStore* rows = nullptr;
  uint32_t row = 0;

  explicit operator bool() const { return row != 0; }
};

/// Rows that no probe meets, kept by primary key for an update that leaves some values out.
///
/// An *unstored* row is alive, but fails a filter, has a NULL key, or was displaced under LATEST.
/// A *deleted* one is kept for a while, since it may come back under another primary key, and a
/// feed may give its last updates again.
class SpareRows {
 public:
  enum class Kind : uint8_t { Unstored, Deleted };

  /// For the rows of that table.
  explicit SpareRows(const Table& table);

  /// Reserves for this many changes, but for their strings. It may forget the oldest deleted rows.
  void make_room(size_t changes);
  size_t loose_bytes(size_t more_changes = 0) const;
  size_t bytes() const;

  // These take rows as `pack` wrote them.

  void keep(const char* packed, Kind kind);
  /// Makes an unstored row a deleted one.
  void note_deleted(const char* packed);
  void forget(const char* packed);
  StoredRow find(const char* packed, Kind kind) const;

  /// Calls `visit` with each store and the numbers of its rows, the oldest store first.
  void visit(
      const std::function<void(const RowStore&, Kind, std::span<const uint32_t>)>& visit) const;

 private:
  struct Shelf {
    explicit Shelf(const Table& table);
    uint32_t find(const char* packed) const;
    void erase(const char* packed);

    RowStore rows;
    KeyIndex index;
  };

  /// The places in `shelves_`. The deleted rows take two, so that the older half goes at once.
  enum Place : uint8_t { kOlder, kNewer, kUnstored };

  const Table& table_;
  std::array<std::unique_ptr<Shelf>, 3> shelves_;
};

}  // namespace tenon::runtime
