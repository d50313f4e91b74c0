#include "runtime/engine.h"

#include <algorithm>
#include <array>

#include "runtime/engine_state.h"

namespace tenon::runtime {
namespace {

JoinMetrics metrics_of(const Table& table, const ProbeCounters& probes) {
  return {.alias = table.code().alias,
          .phase = "loaded",
          .rows = table.row_count(),
          .keys = table.key_count(),
          .bytes = table.bytes(),
          .null_keys_skipped = table.counters.null_keys_skipped,
          .unmatched_retractions = table.counters.unmatched_retractions,
          .ttl_evictions = table.counters.ttl_evictions,
          .unavailable_values = table.counters.unavailable_values,
          .probes = probes.probes,
          .unmatched_probes = probes.unmatched,
          .matches = probes.matches,
          .max_fan_out = probes.max_fan_out,
          .fetched_keys = table.pager() != nullptr ? table.pager()->fetched_keys() : 0,
          .probe_nanos = probes.nanos,
          .build_nanos = table.counters.build_nanos};
}

void add_stream_metrics(const Streams& streams, size_t side, JoinMetrics& metrics) {
  constexpr std::array kPhases{"unheard", "loading", "loaded"};
  for (size_t index = 0; index < streams.sides.size(); ++index) {
    const StreamSide& stream = streams.sides[index];
    if (stream.spec().side == side) {
      metrics.phase = kPhases[std::to_underlying(streams.gate().phase(index))];
      metrics.watermark = streams.watermark_of(stream.spec().port);
      metrics.bytes += stream.held_bytes();
    }
  }
}

}  // namespace

Engine::Engine(std::shared_ptr<State> state) : state_(std::move(state)) {}

const std::vector<Port>& Engine::ports() const {
  return state_->ports;
}

std::shared_ptr<Limits> Engine::new_limits() const {
  if (!state_->has_limits) {
    return nullptr;
  }
  return std::make_shared<Limits>(limits_of(*state_->current_wiring()->program.code));
}

std::shared_ptr<Sequel> Engine::new_sequel() const {
  return state_->spec.new_sequel && !state_->spec.closes_windows ? state_->spec.new_sequel()
                                                                 : nullptr;
}

void Engine::set_clock(int64_t now) const {
  if (state_->streams.uses_clock() || state_->options.wall_clock) {
    const std::scoped_lock guard(state_->lock);
    state_->postponed_clock = std::max(now, state_->postponed_clock.value_or(now));
    if (!state_->has_crew_mid_row()) {
      state_->make_way();
    }
  }
}

std::optional<int64_t> Engine::next_deadline() const {
  const std::shared_lock guard(state_->lock);
  const std::optional<int64_t> timer = state_->streams.next_deadline();
  const std::optional<int64_t> match = state_->match_deadline;
  return match > state_->streams.clock() ? std::min(*match, timer.value_or(*match)) : timer;
}

std::optional<int64_t> Engine::match_timeout() const {
  const std::shared_lock guard(state_->lock);
  return state_->match_deadline.transform(
      [&](int64_t deadline) { return std::max<int64_t>(deadline - state_->streams.clock(), 0); });
}

const Account& Engine::work_account() const {
  return state_->work;
}

bool Engine::gate_open() const {
  if (!state_->has_streams) {
    return true;
  }
  const std::shared_lock guard(state_->lock);
  return state_->streams.gate().is_open();
}

std::optional<Wait> Engine::waiting_for() const {
  const std::shared_lock guard(state_->lock);
  return state_->streams.gate_wait().or_else([&] {
    return state_->awaited_side.and_then([&](size_t side) -> std::optional<Wait> {
      return state_->match_deadline ? state_->streams.match_wait(side)
                                    : state_->streams.watermark_wait(side);
    });
  });
}

bool Engine::port_done(size_t port) const {
  const std::shared_lock guard(state_->lock);
  return state_->streams.ports[port].ended || !state_->streams.listens_to(port);
}

std::optional<int64_t> Engine::watermark(size_t port) const {
  const std::shared_lock guard(state_->lock);
  return state_->streams.watermark_of(port);
}

bool Engine::finished() const {
  const std::shared_lock guard(state_->lock);
  return state_->sequel ? state_->has_sequel_stopped : state_->limits.reached;
}

Metrics Engine::metrics() const {
  const std::scoped_lock guard(state_->lock);
  // So that the count of rows does not depend on when versions were last dropped.
  const bool may_prune = !state_->has_crew_mid_row();
  if (may_prune) {
    state_->streams.prune_on_disk();
  }
  for (const StreamSide& side : state_->streams.sides) {
    if (side.spec().pruned && may_prune) {
      side.versioned()->prune();
    }
  }
  const std::scoped_lock totals_guard(state_->totals_lock);
  const Totals& totals = state_->totals;
  Metrics metrics{state_->streams.gate().is_open(),
                  totals.rows_in,
                  totals.rows_out,
                  totals.late_rows,
                  totals.rejected_rows,
                  totals.early_rows};
  for (const size_t side : state_->spec.joins) {
    metrics.joins.push_back(
        metrics_of(*state_->wiring->program.tables.tables[side], totals.joins[side]));
    add_stream_metrics(state_->streams, side, metrics.joins.back());
  }
  return metrics;
}

void Engine::visit_keys(std::string_view join,
                        const std::function<void(std::span<const Value>)>& visit) const {
  const std::scoped_lock guard(state_->lock);
  const std::shared_ptr<const Wiring> wiring = state_->current_wiring();
  for (const size_t side : state_->spec.joins) {
    const Table& table = *wiring->program.tables.tables[side];
    if (table.code().alias != join) {
      continue;
    }
    const auto visit_row = [&](uint32_t row, int64_t /*touched*/) {
      visit(table.key_of(table.rows().at(row)));
    };
    if (table.pager() != nullptr) {
      table.pager()->visit_rows([&](const char* row) { visit(table.key_of(row)); });
    } else if (const auto* changing = dynamic_cast<const ChangingTable*>(&table)) {
      changing->visit_rows(visit_row);
    } else {
      for (uint32_t row = 1; row < table.rows().end(); ++row) {
        visit_row(row, 0);
      }
    }
  }
}

bool Engine::can_save() const {
  const std::shared_lock guard(state_->lock);
  return state_->streams.gate().all_loaded() && (!state_->sequel || state_->sequel->can_save());
}

}  // namespace tenon::runtime
