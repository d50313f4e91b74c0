#pragma once

#include <bitset>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "runtime/exec/sink.h"
#include "runtime/state/key_cache.h"
#include "runtime/stream/expiry.h"
#include "runtime/stream/spare_rows.h"
#include "runtime/stream/spec.h"
#include "runtime/table/keyed_table.h"
#include "runtime/table/versioned_table.h"

namespace tenon::runtime {

/// The sink of a stream: it applies the changes to one side, and holds those whose time has not
/// come. It takes no lock, and has one lane at work at a time.
class StreamSide final : public Sink {
 public:
  /// A change that waits, as a row of `held_rows`.
  struct Held {
    int64_t time = 0;
    uint64_t arrival = 0;
    uint32_t row = 0;
    Op op = Op::Insert;

    bool operator>(const Held& other) const {
      return std::tie(time, arrival) > std::tie(other.time, other.arrival);
    }
  };

  /// The most that some changes can add.
  struct Growth {
    size_t changes = 0;
    size_t rows = 0;
    size_t string_bytes = 0;
    /// More of them, which only spare rows would keep.
    size_t spare_bytes = 0;
  };

  StreamSide(const StreamSpec& spec, const PortSpec& port, std::shared_ptr<ChangingTable> table);

  /// Comes before the first row. A side in memory then keeps a journal for checkpoints.
  void use_store(const std::shared_ptr<Keeper>& keeper, const Options& options);

  const StreamSpec& spec() const { return spec_; }
  const PortSpec& port() const { return port_; }
  Pipeline pipeline() { return {table_->code().pipeline, *this}; }
  ChangingTable& table() const { return *table_; }
  /// One of the two is null.
  KeyedTable* keyed() const { return keyed_; }
  VersionedTable* versioned() const { return versioned_; }
  /// Null without a store, and the second unless the side is on disk.
  Journal* journal() const { return journal_; }
  KeyCache* cache() const { return static_cast<KeyCache*>(table_->pager()); }
  /// Null unless its rows expire.
  Expiry* expiry() { return expiry_ ? &*expiry_ : nullptr; }
  /// Null unless it keeps them. They are given up when the budget is short.
  SpareRows* spares() const { return spares_.get(); }
  /// When it is short of memory, the spare rows of all these sides go, and not only its own.
  void share_budget_with(std::deque<StreamSide>& sides) { siblings_ = &sides; }
  size_t held_bytes() const;
  /// The row of the same primary key: a living one, or if `may_be_deleted` any.
  StoredRow find_row(const char* packed, bool may_be_deleted) const;

  std::unique_ptr<SinkLane> new_lane() override;
  bool wants_rows() const override { return is_listening_; }
  /// Applies everything, half an update too.
  void finish() override;

  /// Comes before the rows of each turn, with the watermark of their stream.
  void expect_rows(bool is_listening, int64_t watermark);
  /// Reserves all that those changes and the ones that wait can need, or throws error[limit].
  void make_room(Growth growth);
  void give_back_room() { loose_.resize(std::min(loose_.bytes(), loose_bytes())); }
  /// Takes the rows of an event from `begin` on.
  void apply(const Event& event, size_t begin, std::span<const PackedRow> changes,
             const std::bitset<kFrame>& marked);
  /// Applies the waiting changes up to `time`.
  void catch_up(int64_t time);
  void truncate();
  /// Removes each key that was last touched at `time` or before.
  void evict_untouched_since(int64_t time);
  /// Drops the versions on disk that are past the horizon.
  void prune_on_disk();
  /// Readies the table for some changes, from the first on, and says for how many.
  size_t prepare_for(std::span<const PackedRow> changes, bool only_adds = false);

  const RowStore& held_rows() const { return held_rows_; }
  /// The changes that wait for the watermark, in the order in which they will be applied.
  std::vector<Held> waiting() const;
  /// A `-U` that waits for the next row.
  const std::optional<Held>& half_update() const { return half_update_; }
  /// Puts back one of those.
  void hold(const PackedRow& change, Op op, int64_t time, bool is_half_update);

 private:
  size_t loose_bytes() const;
  void reserve(Growth growth);
  /// For rows from the store, which may come while changes are on their way.
  void make_room_for_stored(size_t rows, size_t string_bytes);
  void drop_spares();
  /// Drops those of every side, and says whether there were any.
  bool give_up_spares();
  /// Comes before the change is applied.
  void keep_spares(const PackedRow& change, Op op);
  void apply_row(const Event& event, size_t row, const PackedRow& change, bool is_marked);
  /// Takes a change that happened at `time`.
  void take(const PackedRow& change, Op op, int64_t time);
  void apply_now(const PackedRow& change, Op op);
  void apply_now(const Held& held);
  void enqueue(Held held);

  const StreamSpec& spec_;
  const PortSpec& port_;
  std::shared_ptr<ChangingTable> table_;
  KeyedTable* keyed_;
  VersionedTable* versioned_;
  Journal* journal_ = nullptr;
  std::optional<Expiry> expiry_;
  std::unique_ptr<SpareRows> spares_;
  std::deque<StreamSide>* siblings_ = nullptr;
  /// For strings and short lists.
  Reservation loose_;
  bool is_listening_ = true;
  int64_t watermark_ = 0;

  RowStore held_rows_;
  /// A heap, with the earliest first.
  Counted<Held> waiting_;
  std::optional<Held> half_update_;
  uint64_t arrivals_ = 0;
};

}  // namespace tenon::runtime
