#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "runtime/table/key_index.h"
#include "runtime/table/table.h"

namespace tenon::runtime {

/// A change, as `pack` wrote it.
struct PackedRow {
  const char* bytes = nullptr;
  uint64_t key_hash = 0;
  uint64_t identity_hash = 0;
};

/// A side that a stream feeds. Probes may run only between `publish` and the next change.
class ChangingTable : public Table {
 public:
  ChangingTable(std::shared_ptr<const SideCode> code, const Account& account);

  /// Hashes a frame of changes, and prefetches what applying them will read.
  void prepare(const char* packed, uint32_t count, std::array<PackedRow, kFrame>& changes) const;
  PackedRow prepare(const char* packed) const;

  /// Returns the row that now holds the change, or 0 if it is not stored.
  virtual uint32_t add(const PackedRow& change) = 0;
  virtual void publish();
  /// Calls `visit(row, touched)` in an order in which adding the rows gives the same table.
  virtual void visit_rows(const std::function<void(uint32_t, int64_t)>& visit) const = 0;
  /// Sizes the indexes for this many more rows, if that is the number of their keys.
  void expect(size_t rows);
  /// Reserves the rows and slots of this many calls of `add`. Probes must wait for `publish`.
  void make_room(size_t rows);
  /// What it holds in pieces too small to reserve one by one. The caller does so for them all.
  virtual size_t loose_bytes() const { return rows_.loose_bytes(); }

  size_t key_count() const override { return index_.size(); }
  size_t bytes() const override;

  void set_now(int64_t now) { view_.now = now; }
  void set_wait(std::optional<int64_t> from);
  void mark(uint32_t row) { rows_.flags(row) |= kMarked; }

 protected:
  uint8_t flags_of(const PackedRow& change) const { return change.bytes[rows_.layout().flags]; }
  bool can_match(const PackedRow& change) const {
    return (flags_of(change) & (kPassed | kNullKey)) == kPassed;
  }
  /// Says whether an added row is to be stored, and counts it if a NULL key is why not.
  bool admit(const PackedRow& change);

  KeyIndex index_;
  /// By SideCode::identity, where rows must be found by more than their key.
  std::optional<KeyIndex> identities_;
};

std::shared_ptr<ChangingTable> make_changing_table(std::shared_ptr<const SideCode> code,
                                                   const Account& account);

}  // namespace tenon::runtime
