#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/engine.h"
#include "runtime/exec/route.h"
#include "runtime/state_lock.h"
#include "runtime/stream/expiry.h"
#include "runtime/stream/streams.h"

namespace tenon::runtime {

struct Totals {
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t late_rows = 0;
  uint64_t rejected_rows = 0;
  /// By side.
  std::vector<ProbeCounters> joins;
};

struct Engine::State {
  State(EngineSpec spec, std::shared_ptr<const Program> program);

  std::shared_ptr<const Program> current_program();
  Totals current_totals();
  /// The new program must have the same sides for streams.
  void swap_program(std::shared_ptr<const Program> next);
  /// Throws if a restore has failed.
  void check_usable() const;

  const EngineSpec spec;
  const Options options;
  std::vector<Port> ports;
  /// Probes read state that events change.
  bool has_streams = false;
  /// Probes change state too, so only one runs at a time.
  bool is_ordered = false;
  std::atomic<bool> driving_heard = false;
  std::atomic<bool> broken = false;

  /// Guards the members up to `ledger_lock`.
  StateLock lock;
  Streams streams;
  std::optional<TwoWay> two_way;
  Limits limits;
  /// The side whose watermark stopped the last Run.
  std::optional<size_t> awaited_side;

  /// Guards the rest. It is held briefly, and no other lock is taken under it.
  StateLock ledger_lock;
  std::shared_ptr<const Program> program;
  Totals totals;
};

}  // namespace tenon::runtime
