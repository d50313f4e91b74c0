#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/engine.h"
#include "runtime/exec/crew.h"
#include "runtime/program.h"
#include "runtime/state_lock.h"

namespace tenon::runtime {

struct Totals {
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t late_rows = 0;
  uint64_t rejected_rows = 0;
  uint64_t early_rows = 0;
  /// By side.
  std::vector<ProbeCounters> joins;
};

/// Fresh counts, which all the routes of a query share.
Limits limits_of(const Routes& code);

struct Engine::State {
  State(EngineSpec spec, Options options, Program program);

  std::shared_ptr<const Wiring> current_wiring();
  Totals current_totals();
  /// The new program must have the same sides for streams.
  void swap_program(Program next);
  /// Throws if a restore has failed.
  void check_usable() const;

  // A row whose output is too large to hold stays open between pulls, and must meet the streams as
  // they were when it began. The first of these needs `lock` shared, and the others whole.

  void note_mid_row(const std::shared_ptr<Crew>& crew);
  bool has_crew_mid_row();
  /// Comes before any change to the streams. Every crew but `own` finishes its row into memory.
  void make_way(const Crew* own = nullptr);

  const EngineSpec spec;
  const Options options;
  /// For rows on their way through.
  const Account work;
  std::vector<Port> ports;
  /// Probes read state that events change.
  bool has_streams = false;
  /// Probes change state too, so only one runs at a time.
  bool is_ordered = false;
  bool has_expiry = false;
  bool has_limits = false;
  std::atomic<bool> driving_heard = false;
  std::atomic<bool> broken = false;
  /// The address of `wiring`, for a holder of one to see that it is stale.
  std::atomic<const Wiring*> wiring_in_use = nullptr;

  /// Guards the members up to `totals_lock`.
  StateLock lock;
  Streams streams;
  Limits limits;
  /// Null if the query has none. It has stopped once a LIMIT has made it done.
  std::shared_ptr<Sequel> sequel;
  bool has_sequel_stopped = false;
  /// The side whose watermark or match stopped the last Run, and until when it waits for a match.
  std::optional<size_t> awaited_side;
  std::optional<int64_t> match_deadline;
  /// A time that was set within a row, and takes effect after it.
  std::optional<int64_t> postponed_clock;

  /// Guards the rest. It is held briefly, and no other lock is taken under it.
  StateLock totals_lock;
  std::shared_ptr<const Wiring> wiring;
  Totals totals;
  std::vector<std::weak_ptr<Crew>> crews_mid_row;
};

}  // namespace tenon::runtime
