#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "runtime/events/reports.h"
#include "runtime/state/keeper.h"
#include "runtime/state/key_filter.h"
#include "runtime/table/versioned_table.h"

namespace tenon::runtime {

/// Makes a table the cache of a side on disk. A key stays while it is in use, or differs from the
/// store's; what the table has of a key always counts before what the store has.
class KeyCache final : public Pager {
 public:
  /// A store that takes no snapshots loses the side's entries when this ends.
  KeyCache(Journal& journal, std::shared_ptr<Keeper> keeper, const Options& options);
  KeyCache(const KeyCache&) = delete;
  KeyCache& operator=(const KeyCache&) = delete;
  ~KeyCache() override;

  void trim() override;
  bool is_overfull() const override { return bytes() > capacity() + (most_bytes_ / 8); }
  void note_used(std::span<const uint32_t> rows) override { journal_.note_used(rows); }
  Fetched fetch(const ValueArray* keys, std::span<const uint32_t> tuples) override;
  void visit_rows(const std::function<void(const char* row)>& visit) override;
  uint64_t fetched_keys() const override { return fetched_keys_; }

  size_t loose_bytes() const { return absent_bytes_; }
  /// A history goes to the store in larger batches than live changes do.
  void set_loading(bool is_loading);
  bool is_loading() const { return is_loading_; }

  enum class Purpose : uint8_t {
    Change,
    /// The keys will be asked for again, so those that are absent are remembered.
    Repeat,
    /// The changes only add rows, whatever their keys have. So keys of several rows need not come.
    Append,
  };
  /// Fetches the keys that changes will meet, and says of how many from the first on.
  uint32_t fetch_for(std::span<const PackedRow> changes, Purpose purpose = Purpose::Change);
  /// Takes a row whose key the last fetch has left in the store, and refuses any other.
  bool try_to_append(const PackedRow& change);
  /// Makes the store forget every row. The table must be empty.
  void erase_all();

  /// No row that is on disk alone is due before this time.
  std::optional<int64_t> earliest_due() const;
  /// Fetches the keys of the next few rows that are due at `time` or before, and gives their heads.
  std::vector<uint32_t> fetch_due(int64_t time);
  /// After a restore: rows from this time on may be due.
  void look_from(int64_t time);

 private:
  /// A key of the store, and the first of the callers' rows that needs it.
  struct Wish {
    std::string_view key;
    uint32_t asker = 0;
  };
  class Wishes;

  size_t bytes() const { return table_.bytes() + absent_bytes_; }
  size_t capacity() const;
  bool evict_down_to(size_t most_bytes);
  void try_to_evict(uint32_t head);
  void begin_filter();
  bool may_be_away(uint64_t hash) const { return !evicted_ || evicted_->may_hold(hash); }

  void wish_for_row(const char* row, uint64_t hash, uint32_t asker, Wishes& wishes);
  void wish_for_owners(std::span<const PackedRow> changes, Wishes& wishes);
  /// `heads` gets that of each key that is in the table afterwards.
  Fetched grant(Wishes& wishes, uint32_t askers, Purpose purpose,
                std::vector<uint32_t>* heads = nullptr);
  uint32_t head_in_table(std::string_view entry);
  void install(const EntryList& entries, size_t keys);
  void check_fits(size_t key_bytes) const;
  size_t install_whole_key(std::string_view key, std::string_view head);

  Journal& journal_;
  ChangingTable& table_;
  /// Null unless the table is one.
  VersionedTable* versioned_;
  std::shared_ptr<Keeper> keeper_;
  Store& store_;
  size_t most_bytes_;
  size_t most_key_bytes_;
  size_t live_bytes_;
  size_t due_rows_;
  bool is_loading_ = true;
  /// The journal's, which has gone by the time that this ends.
  uint32_t space_ = 0;

  /// Keys that the store lacks. Only an eviction can make that untrue, and each forgets them all.
  std::unordered_set<std::string> absent_;
  size_t absent_bytes_ = 0;
  std::unordered_set<std::string> left_in_store_;
  /// The keys and primary keys that a history has evicted. Most of its keys are new, and the
  /// store takes much longer to say so.
  std::optional<KeyFilter> evicted_;
  /// Where the search for keys to evict goes on.
  uint32_t hand_ = 0;
  size_t evicted_since_prune_ = 0;
  /// A key on the shelf of times, without its prefix, before which no row is on disk alone.
  std::optional<std::string> due_from_;
  uint64_t fetched_keys_ = 0;

  std::vector<uint32_t> key_rows_;
  std::string key_;
  Buffer row_;
};

/// Gives a table a journal, and a cache if it is on disk. The table owns both.
Journal& attach_store(ChangingTable& table, std::shared_ptr<Keeper> keeper, JournalSpec spec,
                      const Options& options);

}  // namespace tenon::runtime
