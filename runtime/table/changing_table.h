#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/table/key_index.h"
#include "runtime/table/table.h"

namespace tenon::runtime {

/// A change, as `pack` wrote it.
struct PackedRow {
  const char* bytes = nullptr;
  uint64_t key_hash = 0;
  uint64_t identity_hash = 0;
};

/// Hears of every change to the rows of a table. The *head* of a key is the row that the index
/// holds.
class RowObserver {
 public:
  virtual ~RowObserver() = default;

  /// Row numbers below `end` may come.
  virtual void make_room(size_t end) = 0;
  virtual void added(uint32_t row, uint32_t head) = 0;
  // These two come before the deed.
  virtual void changing(uint32_t row) = 0;
  /// `head` is that of its key afterwards, or 0 if the key goes.
  virtual void removing(uint32_t row, uint32_t head) = 0;
};

/// A side that a stream feeds, or the keys in memory of one on disk. Probes may run only between
/// `publish` and the next change.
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
  /// The most that `rows` calls of `add` can add to that, but for their strings.
  size_t loose_bytes_to_add(size_t rows) const;

  /// The head of the key of a row that need not be stored, or 0.
  uint32_t head_of(const char* row, uint64_t hash) const {
    const uint32_t* slot = index_.find(hash, row);
    return slot == nullptr ? 0 : index_.row_in(slot);
  }
  /// Makes this row the head of its key, where any row can be.
  virtual void set_head(uint32_t /*row*/) {}
  /// These two need a table that is published.
  virtual void rows_of_key(uint32_t head, std::vector<uint32_t>& rows) const = 0;
  virtual void remove_key(uint32_t head) = 0;

  void observe(std::unique_ptr<RowObserver> observer) { observer_ = std::move(observer); }
  void page_with(std::unique_ptr<Pager> pager) { pager_ = std::move(pager); }

  size_t key_count() const override { return index_.size() + away.keys; }
  size_t bytes() const override;

  void set_now(int64_t now) { view_.now = now; }
  void set_wait(std::optional<int64_t> from);
  void mark(uint32_t row);

  /// What is on disk alone.
  struct {
    size_t rows = 0;
    size_t keys = 0;
  } away;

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
  /// May be null.
  std::unique_ptr<RowObserver> observer_;
};

std::shared_ptr<ChangingTable> make_changing_table(std::shared_ptr<const SideCode> code,
                                                   const Account& account);

}  // namespace tenon::runtime
