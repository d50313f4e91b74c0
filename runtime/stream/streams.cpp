#include "runtime/stream/streams.h"

#include <fmt/format.h>

namespace tenon::runtime {
namespace {

Gate::Side gate_side_of(const StreamSpec& stream, const Port& port) {
  // Its rows look for their own matches, so none is lost to one that comes later.
  if (port.gives_output()) {
    return {.phase = Phase::Loaded};
  }
  const bool has_own_end = stream.load_completed_time || stream.load_idle_timeout;
  return {has_own_end ? Phase::Loading : Phase::Unheard, stream.history_only,
          stream.load_completed_time.has_value()};
}

/// Keys are evicted at the multiples of this, so a key lives at most a quarter too long, and when
/// it goes does not depend on how often the clock is set.
int64_t sweep_interval(int64_t ttl) {
  return std::max<int64_t>(ttl / 4, 1);
}

int64_t later_by(int64_t time, int64_t duration) {
  return saturated(Int128{time} + duration);
}

}  // namespace

Streams::Streams(const EngineSpec& spec, const TableSet& tables, const Options& options)
    : ports(spec.ports.size()), spec_(spec), swept_at_(spec.streams.size(), INT64_MIN) {
  if (options.stream_store) {
    keeper = std::make_shared<Keeper>(options.stream_store, options);
  }
  std::vector<Gate::Side> gate_sides;
  for (const StreamSpec& stream : spec.streams) {
    sides.emplace_back(stream, spec.ports[stream.port],
                       std::static_pointer_cast<ChangingTable>(tables.tables[stream.side]));
    sides.back().share_budget_with(sides);
    if (sides.back().table().code().is_on_disk || (keeper && keeper->store().takes_snapshots())) {
      sides.back().use_store(keeper, options);
    }
    gate_sides.push_back(gate_side_of(stream, spec.ports[stream.port].port));
    uses_clock_ |= stream.ttl || stream.load_idle_timeout || stream.wait_on_miss ||
                   (stream.awaited && spec.ports[stream.port].idle_timeout);
  }
  gate_ = Gate(std::move(gate_sides));
  for (size_t port = 0; port < ports.size(); ++port) {
    settle(port);
  }
}

bool Streams::is_listening(size_t index) const {
  return !spec_.streams[index].history_only || gate_.phase(index) != Phase::Loaded;
}

bool Streams::listens_to(size_t port) const {
  return !(spec_.ports[port].port.history_only && ports[port].history_over);
}

void Streams::begin_event(size_t port, EventKind kind) {
  has_started_ = true;
  PortState& state = ports[port];
  if (!std::exchange(state.heard, true)) {
    state.last_progress = now_;
    state.history_over = kind != EventKind::HistoryStart;
  }
  state.history_over |= kind == EventKind::HistoryEnd || kind == EventKind::End;
  if (port == 0) {
    gate_.hear_driving(kind);
  }
}

void Streams::hear(size_t port, EventKind kind) {
  for (size_t index = 0; index < sides.size(); ++index) {
    if (spec_.streams[index].port != port || !is_listening(index)) {
      continue;
    }
    const bool was_loading = gate_.phase(index) == Phase::Loading;
    gate_.hear(index, kind);
    if (kind == EventKind::End) {
      sides[index].finish();
    } else if (kind == EventKind::Truncate) {
      sides[index].truncate();
    } else if (was_loading && gate_.phase(index) == Phase::Loaded) {
      sides[index].catch_up(INT64_MAX);
    }
  }
}

void Streams::take_signal(size_t port, const Event& event) {
  const RowRules& rules = spec_.ports[port].rules;
  if (event.kind == EventKind::Truncate && !rules.append_only.empty()) {
    throw Error(ErrorKind::Input, fmt::format("{} takes only +I, as {}, but was truncated",
                                              rules.relation, rules.append_only));
  }
  begin_event(port, event.kind);
  PortState& state = ports[port];
  if (const int64_t watermark = event.watermark_in(spec_.ports[port].ticks);
      event.kind == EventKind::Watermark && watermark > state.watermark) {
    state.watermark = watermark;
    state.moved_by = event.cause;
    state.last_progress = now_;
  }
  state.ended |= event.kind == EventKind::End;
  hear(port, event.kind);
  settle(port);
}

void Streams::expect_rows(size_t port) {
  PortState& state = ports[port];
  if (state.ended && !state.may_resume) {
    throw Error(ErrorKind::Input,
                fmt::format("{} has a row after its end", spec_.ports[port].port.name));
  }
  begin_event(port, EventKind::Rows);
  state.ended = state.may_resume = state.idle = false;
  state.last_progress = now_;
  for (size_t index = 0; index < sides.size(); ++index) {
    if (spec_.streams[index].port != port) {
      continue;
    }
    // For table(s), a first row is a live one.
    if (spec_.streams[index].history_only) {
      gate_.hear(index, EventKind::Rows);
    }
    sides[index].expect_rows(is_listening(index), state.watermark);
  }
}

void Streams::note_applied(size_t port, const Event& event, size_t begin, const Piece& piece) {
  const PortSpec& spec = spec_.ports[port];
  PortState& state = ports[port];
  auto rejected = piece.set_aside.begin();
  for (size_t row = begin; spec.time_column && row < piece.reached; ++row) {
    if (rejected != piece.set_aside.end() && rejected->row == row) {
      ++rejected;
    } else {
      state.watermark = watermark_after(spec, event, row, state.watermark);
    }
  }
  state.rows += piece.reached - begin;
  if (piece.reached - begin > piece.set_aside.size()) {
    hear(port, EventKind::Rows);
  }
  settle(port);
}

void Streams::note_joined(size_t port, const Event& event, size_t begin, size_t end) {
  PortState& state = ports[port];
  size_t mover = end;
  for (size_t row = begin; spec_.drops_late_rows && row < end; ++row) {
    const int64_t after = watermark_after(spec_.ports[port], event, row, state.watermark);
    mover = after > std::exchange(state.watermark, after) ? row : mover;
  }
  if (mover < end) {
    state.moved_by = place_text(event, mover);
  }
  settle(port);
}

bool Streams::have_all_rows_come() const {
  for (size_t port = 0; port < ports.size(); ++port) {
    if (spec_.ports[port].port.gives_output() && !ports[port].ended && listens_to(port)) {
      return false;
    }
  }
  return true;
}

/// A stored driving row can give output until it expires.
int64_t Streams::driving_horizon() const {
  int64_t horizon = ports[0].horizon();
  for (const StreamSpec& stream : spec_.streams) {
    if (stream.port == 0 && stream.expiry && !ports[stream.expiry->probing_port].ended) {
      const int64_t other = ports[stream.expiry->probing_port].watermark;
      horizon = std::min(horizon, other == PortState::kNoWatermark
                                      ? other
                                      : saturated(Int128{other} - stream.expiry->reach));
    }
  }
  return rescaled(horizon, spec_.ports[0].ticks, 1);
}

std::optional<int64_t> Streams::watermark_of(size_t port) const {
  const int64_t horizon = ports[port].horizon();
  return horizon == PortState::kNoWatermark
             ? std::nullopt
             : std::optional(rescaled(horizon, spec_.ports[port].ticks, 1));
}

void Streams::publish() {
  for (StreamSide& side : sides) {
    side.table().publish();
  }
}

void Streams::prune_on_disk() {
  for (StreamSide& side : sides) {
    if (side.spec().pruned && side.cache() != nullptr) {
      side.prune_on_disk();
    }
  }
}

std::optional<size_t> Streams::side_with_expired_rows() {
  for (size_t index = 0; index < sides.size(); ++index) {
    const Expiry* const expiry = sides[index].expiry();
    if (expiry != nullptr && expiry->is_due(ports[spec_.streams[index].expiry->probing_port])) {
      return index;
    }
  }
  return std::nullopt;
}

Batch Streams::take_expired_rows(size_t index, size_t most_rows, size_t most_bytes) {
  const PortState& prober = ports[spec_.streams[index].expiry->probing_port];
  Batch rows = sides[index].expiry()->take(prober, most_rows, most_bytes);
  sides[index].give_back_room();
  return rows;
}

void Streams::settle(size_t port) {
  const PortState& state = ports[port];
  for (size_t index = 0; index < sides.size(); ++index) {
    StreamSide& side = sides[index];
    const StreamSpec& stream = side.spec();
    const int64_t as_compared = rescaled(state.watermark, spec_.ports[port].ticks, stream.ticks);
    if (port == 0 && stream.pruned && state.watermark != PortState::kNoWatermark) {
      side.versioned()->set_horizon(as_compared);
    }
    if (stream.port != port) {
      continue;
    }
    side.catch_up(state.watermark);
    if (stream.load_completed_time &&
        rescaled(state.watermark, spec_.ports[port].ticks, 1) >= *stream.load_completed_time) {
      gate_.finish_load(index);
    }
    if (stream.awaited) {
      side.table().set_wait(state.ended || state.idle ? std::nullopt : std::optional(as_compared));
    }
    if (side.cache() != nullptr) {
      side.cache()->set_loading(gate_.phase(index) != Phase::Loaded);
    }
    side.table().publish();
    side.give_back_room();
  }
  if (!loaded_at_ && gate_.all_loaded()) {
    loaded_at_ = now_;
  }
}

void Streams::set_clock(int64_t clock) {
  const int64_t now = clock - clock_offset_;
  if (!std::exchange(has_started_, true)) {
    now_ = now;
    for (PortState& port : ports) {
      port.last_progress = now;
    }
  }
  now_ = std::max(now_, now);
  for (size_t index = 0; index < sides.size(); ++index) {
    sides[index].table().set_now(now_);
  }
  for (size_t index = 0; index < sides.size(); ++index) {
    run_timers(index);
  }
}

void Streams::run_timers(size_t index) {
  StreamSide& side = sides[index];
  const StreamSpec& stream = side.spec();
  PortState& port = ports[stream.port];
  const auto silent_for = [&](std::optional<int64_t> timeout) {
    return timeout && now_ >= later_by(port.last_progress, *timeout);
  };

  if (gate_.phase(index) == Phase::Loading && port.heard && silent_for(stream.load_idle_timeout)) {
    gate_.finish_load(index);
    side.catch_up(INT64_MAX);
  }
  port.idle |= stream.awaited && silent_for(spec_.ports[stream.port].idle_timeout);
  if (stream.ttl && loaded_at_) {
    const int64_t due = now_ - (now_ % sweep_interval(*stream.ttl));
    if (due > std::exchange(swept_at_[index], due) && due >= later_by(*loaded_at_, *stream.ttl)) {
      side.evict_untouched_since(due - *stream.ttl);
    }
  }
  settle(stream.port);
}

std::optional<int64_t> Streams::next_deadline() const {
  int64_t next = INT64_MAX;
  for (size_t index = 0; index < sides.size(); ++index) {
    const StreamSpec& stream = spec_.streams[index];
    const PortState& port = ports[stream.port];
    const std::optional<int64_t> patience = spec_.ports[stream.port].idle_timeout;
    if (gate_.phase(index) == Phase::Loading && port.heard && stream.load_idle_timeout) {
      next = std::min(next, later_by(port.last_progress, *stream.load_idle_timeout));
    }
    if (stream.awaited && patience && !port.idle && !port.ended) {
      next = std::min(next, later_by(port.last_progress, *patience));
    }
    if (stream.ttl && loaded_at_) {
      const int64_t interval = sweep_interval(*stream.ttl);
      next = std::min(next, later_by(now_ - (now_ % interval), interval));
    }
  }
  return next == INT64_MAX ? std::nullopt : std::optional(later_by(next, clock_offset_));
}

void Streams::resume(int64_t now, int64_t loaded_at, const std::vector<bool>& is_restored) {
  clock_offset_ += now_ - now;
  now_ = now;
  has_started_ = true;
  for (size_t index = 0; index < sides.size(); ++index) {
    if (is_restored[spec_.streams[index].port]) {
      gate_.finish_load(index);
    }
    sides[index].table().set_now(now);
  }
  loaded_at_ = gate_.all_loaded() ? std::optional(loaded_at) : std::nullopt;
  for (size_t port = 0; port < ports.size(); ++port) {
    // The end of a stream lets go of the rows that later ones would have to meet.
    const bool has_let_go =
        spec_.new_sequel || std::ranges::any_of(spec_.streams, [](const StreamSpec& stream) {
          return stream.expiry.has_value();
        });
    ports[port].may_resume = ports[port].ended && !has_let_go;
    settle(port);
  }
}

std::vector<size_t> Streams::sides_to_await(int64_t arrived) const {
  std::vector<size_t> awaited;
  for (const StreamSpec& stream : spec_.streams) {
    if (stream.wait_on_miss && !ports[stream.port].ended &&
        clock() < later_by(arrived, *stream.wait_on_miss)) {
      awaited.push_back(stream.side);
    }
  }
  return awaited;
}

const StreamSpec& Streams::stream_of(size_t side) const {
  return *std::ranges::find(spec_.streams, side, &StreamSpec::side);
}

int64_t Streams::match_deadline(size_t side, int64_t arrived) const {
  return later_by(arrived, *stream_of(side).wait_on_miss);
}

Wait Streams::match_wait(size_t side) const {
  const size_t port = stream_of(side).port;
  return {Wait::Kind::Match, port,
          fmt::format("a match in {}, as wait_on_miss asks", spec_.ports[port].port.name)};
}

std::optional<Wait> Streams::gate_wait() const {
  return gate_.awaited().transform([&](size_t index) {
    const StreamSpec& stream = spec_.streams[index];
    const PortState& port = ports[stream.port];
    const std::string& name = spec_.ports[stream.port].port.name;
    std::string text = port.heard ? fmt::format("the load of {} ({} rows so far)", name, port.rows)
                                  : "the first event of " + name;
    if (port.heard && stream.load_completed_time) {
      text += ", which ends when its watermark reaches " + time_text(*stream.load_completed_time);
    }
    return Wait{Wait::Kind::Gate, stream.port, std::move(text)};
  });
}

std::optional<Wait> Streams::watermark_wait(size_t side) const {
  const size_t index = stream_of(side).port;
  const PortState& port = ports[index];
  if (port.ended || port.idle) {
    return std::nullopt;
  }
  const std::string place = port.watermark == PortState::kNoWatermark
                                ? "has none yet"
                                : "is at " + time_text(port.watermark, spec_.ports[index].ticks);
  return Wait{Wait::Kind::Watermark, index,
              fmt::format("the watermark of {}, which {}", spec_.ports[index].port.name, place)};
}

}  // namespace tenon::runtime
