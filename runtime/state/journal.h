#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>

#include "runtime/state/entries.h"
#include "runtime/state/entry_list.h"
#include "runtime/table/changing_table.h"

namespace tenon::runtime {

struct JournalSpec {
  bool is_on_disk = false;
  /// The head of a key says when that was last touched.
  bool has_ttl = false;
  /// On disk: the field by whose time rows are found once they are due. With a TTL, that is it.
  const RowField* due_time = nullptr;
  /// Reserves for rows that come from the store, and their strings.
  std::function<void(size_t rows, size_t string_bytes)> make_room;
  /// Hears of each of those. May be null.
  std::function<void(uint32_t row)> on_install;

  /// The least time of all stands for none.
  int64_t due_time_in(const char* row) const {
    return std::max(load<int64_t>(row + due_time->offset), INT64_MIN + 1);
  }
};

/// Knows which rows of a table differ from the store's, and writes them out in *generations*.
///
/// `mark` ends a generation in the time that it takes to pass over a byte for each row. Its rows
/// are then *owed*, and are copied later, as they were at the mark: one that is about to change is
/// copied first. So a checkpoint is of one moment, although rows go on while it is written.
class Journal final : public RowObserver {
 public:
  /// `on_copy` hears that a change has forced it to copy a row.
  Journal(ChangingTable& table, Store& store, JournalSpec spec,
          std::function<void(Journal&)> on_copy);

  const JournalSpec& spec() const { return spec_; }
  ChangingTable& table() const { return table_; }
  /// 0 until it has entries in the store.
  uint32_t space() const { return space_; }
  void use_space(uint32_t space) { space_ = space; }
  /// Whether the store finds a row's key by its primary key.
  bool keeps_owners() const { return keeps_owners_; }
  /// Of what it holds for the store.
  size_t loose_bytes() const;

  void make_room(size_t end) override;
  void added(uint32_t row, uint32_t head) override;
  void changing(uint32_t row) override;
  void removing(uint32_t row, uint32_t head) override;

  /// Adds rows from the store to the table, those of a key in the order of their arrival. Returns
  /// how many of them probes can meet.
  size_t install(const EntryList& entries);

  /// About how much the next generation would write.
  size_t dirty_bytes() const;
  /// The last generation must be written. Probes only touch keys; to find those takes a look at
  /// every row, which a checkpoint needs.
  void mark(bool finds_touches);
  /// Moves what is owed for up to `rows` rows to `changes`, and says whether that was all.
  bool take_owed(Changes& changes, size_t rows);
  /// What changes have forced it to copy, and nobody has taken.
  size_t copied_bytes() const { return owed_.bytes(); }
  /// Any thread may say so.
  void note_written() { is_written_ = true; }

  uint64_t next_number() const { return next_number_; }
  void set_next_number(uint64_t number) { next_number_ = number; }

  // For the cache of a side on disk.

  bool is_head(uint32_t row) const { return (notes()[row] & kHead) != 0; }
  void note_used(std::span<const uint32_t> rows) const;
  /// Whether the row has been used since it was last asked.
  bool take_use(uint32_t row) const;
  /// Whether the store has the row as it is.
  bool is_stored(uint32_t row);
  /// Whether the key has lost its last row, of which the store does not know yet.
  bool is_erased(const std::string& key) const;
  /// The time at which the store has a row as due.
  std::optional<int64_t> due_time_of(uint32_t row) const;
  /// Gives a row straight to the store, which has several of its key, while the table has none.
  void append(const char* packed);
  /// Whether some of those have not been written.
  bool has_appended() const { return has_appended_ || (has_sent_appended_ && !is_written_); }
  /// Takes a key out of the table, and leaves it in the store.
  void evict(uint32_t head);

 private:
  enum Note : uint8_t {
    kHead = 1,
    kMore = 2,
    kUsed = 4,
    /// It has changed since the mark.
    kDirty = 8,
    kOwed = 16,
    /// It is part of the last generation.
    kSent = 32,
    /// The store has an entry of it, or is to get one.
    kKnown = 64,
  };
  static constexpr int64_t kNoTime = INT64_MIN;

  uint8_t* notes() const { return notes_.data<uint8_t>(); }
  bool has_numbers() const { return table_.access().spread != Spread::Unique; }
  bool has_times() const { return spec_.has_ttl || spec_.due_time != nullptr; }
  uint64_t number_of(uint32_t row) const {
    return has_numbers() ? numbers_.data<uint64_t>()[row] : 0;
  }
  int64_t& stored_time(uint32_t row) const { return times_.data<int64_t>()[row]; }
  int64_t time_of(uint32_t row) const;
  bool was_touched(uint32_t row) const;

  /// Each of these is valid until the next.
  const std::string& row_key(uint32_t row);
  const std::string& owner_key(uint32_t row);
  const std::string& time_key(uint32_t row);
  const std::string& time_key(int64_t time, const char* row, uint64_t number);
  void append_join_key(uint32_t row, std::string& key) const;

  void copy_before_change(uint32_t row);
  void copy_owed(uint32_t row);
  void copy_time(uint32_t row);
  void promote(uint32_t row, uint8_t inherited);
  void erase_entries(uint32_t row);
  void install_row(const PackedRow& packed, const RowFacts& facts);

  ChangingTable& table_;
  const RowStore& rows_;
  Store& store_;
  JournalSpec spec_;
  std::function<void(Journal&)> on_copy_;
  bool keeps_owners_;
  uint32_t space_ = 0;
  /// The table changes, but its contents do not.
  bool is_muted_ = false;

  /// By row, up to `end_`. The last two only where they are needed.
  Buffer notes_;
  Buffer numbers_;
  Buffer times_;
  size_t end_ = 0;
  uint64_t next_number_ = 1;
  /// Of the last head that was installed.
  int64_t installed_touch_ = 0;

  size_t dirty_rows_ = 0;
  /// What this generation has erased or appended, which goes before its rows.
  Changes log_;
  bool has_appended_ = false;
  std::unordered_set<std::string> erased_;

  /// Of the last generation. The rows from `next_owed_` to below `marked_end_` may be owed.
  Changes owed_;
  std::unordered_set<std::string> sent_erased_;
  bool has_sent_appended_ = false;
  uint32_t next_owed_ = 0;
  uint32_t marked_end_ = 0;
  int64_t marked_at_ = 0;
  std::atomic<bool> is_written_ = true;

  std::string key_;
  std::string value_;
};

}  // namespace tenon::runtime
