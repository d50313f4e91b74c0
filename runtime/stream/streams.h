#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "runtime/stream/gate.h"
#include "runtime/stream/port_state.h"
#include "runtime/stream/stream_side.h"
#include "runtime/table/table_set.h"

namespace tenon::runtime {

/// Everything that events change: each stream's progress, the sides that streams feed, the gate and
/// the timers. It takes no lock.
class Streams {
 public:
  Streams(const EngineSpec& spec, const TableSet& tables, const Options& options);

  /// Takes any event but Rows and Malformed.
  void take_signal(size_t port, const Event& event);
  /// Says that the next event has rows, and throws if the stream has ended.
  void expect_rows(size_t port);
  /// Moves a stream past rows from `begin` on that have reached its sides, and shows them to
  /// probes.
  void note_applied(size_t port, const Event& event, size_t begin, const Piece& piece);
  /// The same for rows that have been joined.
  void note_joined(size_t port, const Event& event, size_t begin, size_t end);
  void publish();
  /// Drops the versions on disk that no row can meet any more. No row may be half joined.
  void prune_on_disk();
  /// Whether every port whose rows give output has ended.
  bool have_all_rows_come() const;
  /// Once the expired rows are gone, no output is to come of a driving row before this time.
  int64_t driving_horizon() const;
  /// Both are in microseconds, with `end` as infinity.
  std::optional<int64_t> watermark_of(size_t port) const;

  /// An index into `sides`.
  std::optional<size_t> side_with_expired_rows();
  /// See Expiry::take.
  Batch take_expired_rows(size_t index, size_t most_rows, size_t most_bytes);
  /// Whether the port's rows mean anything now.
  bool listens_to(size_t port) const;

  bool uses_clock() const { return uses_clock_; }
  void set_clock(int64_t clock);
  std::optional<int64_t> next_deadline() const;
  int64_t now() const { return now_; }
  /// As it was last set.
  int64_t clock() const { return now_ + clock_offset_; }

  /// The sides whose matches a row that `arrived` at this time of the clock still waits for.
  std::vector<size_t> sides_to_await(int64_t arrived) const;
  int64_t match_deadline(size_t side, int64_t arrived) const;

  /// Goes on from a checkpoint, once `ports` and `sides` are as it has them. The sides of a port
  /// that it has not restored are yet to load.
  void resume(int64_t now, int64_t loaded_at, const std::vector<bool>& is_restored);
  int64_t loaded_at() const { return loaded_at_.value_or(0); }

  const Gate& gate() const { return gate_; }
  std::optional<Wait> gate_wait() const;
  /// Nothing if the side can no longer hold up a row.
  std::optional<Wait> watermark_wait(size_t side) const;
  Wait match_wait(size_t side) const;

  std::vector<PortState> ports;
  /// Null without a store.
  std::shared_ptr<Keeper> keeper;
  /// As EngineSpec::streams.
  std::deque<StreamSide> sides;

 private:
  const StreamSpec& stream_of(size_t side) const;
  bool is_listening(size_t index) const;
  void begin_event(size_t port, EventKind kind);
  void hear(size_t port, EventKind kind);
  /// Lets the sides of a port act on its watermark, and makes their changes visible.
  void settle(size_t port);
  void run_timers(size_t index);

  const EngineSpec& spec_;
  Gate gate_;
  bool uses_clock_ = false;
  /// Time here is the clock less this, so that it goes on from a checkpoint's.
  int64_t clock_offset_ = 0;
  int64_t now_ = 0;
  bool has_started_ = false;
  std::optional<int64_t> loaded_at_;
  /// By side: when keys were last evicted.
  std::vector<int64_t> swept_at_;
};

}  // namespace tenon::runtime
