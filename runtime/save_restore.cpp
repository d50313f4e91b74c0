// Engine::save and Engine::restore. docs/checkpoints.md has the format.

#include <algorithm>
#include <random>
#include <set>

#include <fmt/format.h>

#include "common/names.h"
#include "runtime/engine_state.h"
#include "runtime/stream/side_state.h"

namespace tenon::runtime {
namespace {

/// Lists the numbers of a checkpoint once, for `field` to write or to read.
void visit_totals(auto& totals, uint32_t version, const auto& field) {
  field(totals.rows_in);
  field(totals.rows_out);
  field(totals.late_rows);
  field(totals.rejected_rows);
  if (version >= 2) {
    field(totals.early_rows);
  }
}

void visit_join(auto& join, const auto& field) {
  field(join.probes);
  field(join.unmatched);
  field(join.matches);
  field(join.max_fan_out);
}

void visit_port(auto& port, const auto& field) {
  field(port.watermark);
  field(port.rows);
  field(port.last_progress);
  field(port.heard);
  field(port.history_over);
  field(port.ended);
  field(port.idle);
}

void visit_limits(auto& limits, const auto& field) {
  for (auto& seen : limits.seen) {
    field(seen);
  }
  field(limits.reached);
}

/// A stream can be both the driving one and a build side.
std::string key_of(const Port& port) {
  return port.kind == Port::Kind::Driving ? "" : port.name;
}

void check_fingerprint(CheckpointReader& reader, const Fingerprint& now) {
  Fingerprint then;
  for (auto count = reader.number<uint32_t>(); count > 0; --count) {
    std::string name = reader.text();
    then[std::move(name)] = reader.text();
  }
  const auto text_in = [](const Fingerprint& parts, const std::string& name) {
    return parts.contains(name) ? printable(parts.at(name)) : "absent";
  };
  for (const Fingerprint* parts : {&std::as_const(then), &now}) {
    for (const auto& [name, text] : *parts) {
      if (text_in(then, name) != text_in(now, name)) {
        throw Error(ErrorKind::Checkpoint,
                    fmt::format("the checkpoint is of another query: {} was {}, and is now {}",
                                printable(name), text_in(then, name), text_in(now, name)),
                    {}, "run the query that wrote it, or start afresh without the checkpoint");
      }
    }
  }
}

/// Reads a name, and gives the place of the element that has it.
template <typename Range, typename NameOf>
size_t read_place(CheckpointReader& reader, const Range& range, const NameOf& name_of) {
  const auto found = std::ranges::find(range, reader.text(), name_of);
  if (found == range.end()) {
    throw damaged_checkpoint("it names a stream or a join that the query lacks");
  }
  return found - range.begin();
}

void restore_sides(CheckpointReader& reader, Engine::State& state) {
  std::set<std::string> restored;
  SnapshotReader snapshot(state.options.stream_store.get());
  for (auto count = reader.number<uint32_t>(); count > 0; --count) {
    const std::string name = reader.text();
    const Port& port = state.ports[read_place(reader, state.ports, key_of)];
    const auto side = std::ranges::find_if(
        state.streams.sides, [&](const StreamSide& each) { return each.spec().name == name; });
    const bool is_known = side != state.streams.sides.end();
    if (is_known && &port != &state.ports[side->spec().port]) {
      throw damaged_checkpoint("a side has the wrong stream");
    }
    restore_side(reader, is_known ? &*side : nullptr, port.columns, snapshot);
    restored.insert(name);
  }
  for (const StreamSpec& stream : state.spec.streams) {
    if (!stream.optional && !restored.contains(stream.name)) {
      throw damaged_checkpoint("it lacks the state of " + stream.name);
    }
  }
}

void check_loaded(const Engine::State& state) {
  if (state.sequel && !state.sequel->can_save()) {
    throw Error(ErrorKind::Checkpoint,
                "no checkpoint can be taken until the query's summary has been read", {},
                "only a GROUP BY of a time_bucket of the watermarked time keeps its groups in a "
                "checkpoint");
  }
  for (size_t index = 0; index < state.spec.streams.size(); ++index) {
    if (state.streams.gate().phase(index) != Phase::Loaded) {
      throw Error(
          ErrorKind::Checkpoint,
          fmt::format(
              "no checkpoint can be taken until {} has loaded: half a history would lose matches",
              state.ports[state.spec.streams[index].port].name));
    }
  }
}

/// Copying a small side costs less than a snapshot does.
bool belongs_in_store(const StreamSide& side, const Thresholds& thresholds) {
  const Journal* const journal = side.journal();
  return journal != nullptr && (journal->spec().is_on_disk || journal->space() != 0 ||
                                side.table().bytes() > thresholds.inline_bytes);
}

void save_sides(CheckpointWriter& writer, Engine::State& state) {
  std::vector<Journal*> journals;
  for (const StreamSide& side : state.streams.sides) {
    if (belongs_in_store(side, state.options.thresholds)) {
      journals.push_back(side.journal());
    }
  }
  // No checkpoint can then be taken for that of another snapshot.
  std::random_device random;
  const uint64_t snapshot = (uint64_t{random()} << 32) | random();
  if (!journals.empty()) {
    state.streams.keeper->begin_snapshot(journals, snapshot);
  }
  writer.number<uint32_t>(state.streams.sides.size());
  // Those come first, so that a restore has the snapshot open before any side writes to the store.
  for (const bool is_in_store : {true, false}) {
    for (const StreamSide& side : state.streams.sides) {
      if (std::ranges::contains(journals, side.journal()) == is_in_store) {
        writer.text(side.spec().name);
        writer.text(key_of(state.ports[side.spec().port]));
        save_side(writer, side, is_in_store ? std::optional(snapshot) : std::nullopt);
      }
    }
  }
}

}  // namespace

void Engine::save(const CheckpointSink& sink, std::string_view note) const {
  begin_save(sink, note);
  finish_save();
}

void Engine::finish_save() const {
  Keeper* const keeper = state_->streams.keeper.get();
  while (keeper != nullptr) {
    std::shared_lock guard(state_->lock);
    std::optional<Keeper::Slice> slice = keeper->copy_slice();
    if (!slice) {
      return;
    }
    guard.unlock();
    keeper->write_slice(std::move(*slice));
  }
}

void Engine::begin_save(const CheckpointSink& sink, std::string_view note) const {
  State& state = *state_;
  state.check_usable();
  const std::scoped_lock guard(state.lock);
  check_loaded(state);
  state.make_way();
  const std::shared_ptr<const Wiring> wiring = state.current_wiring();
  const Totals totals = state.current_totals();

  CheckpointWriter writer(sink);
  const auto write = [&](auto value) { writer.number(value); };
  const Fingerprint fingerprint = state.spec.fingerprint();
  writer.number<uint32_t>(fingerprint.size());
  for (const auto& [name, text] : fingerprint) {
    writer.text(name);
    writer.text(text);
  }
  writer.text(note);
  write(state.streams.now());
  write(state.streams.loaded_at());
  visit_totals(totals, kCheckpointVersion, write);
  visit_limits(state.limits, write);

  writer.number<uint32_t>(state.spec.joins.size());
  for (const size_t side : state.spec.joins) {
    writer.text(wiring->program.tables.tables[side]->code().alias);
    visit_join(totals.joins[side], write);
  }
  writer.number<uint32_t>(state.ports.size());
  for (size_t port = 0; port < state.ports.size(); ++port) {
    writer.text(key_of(state.ports[port]));
    visit_port(state.streams.ports[port], write);
  }
  save_sides(writer, state);
  if (state.sequel) {
    state.sequel->save(writer);
  }
  writer.finish();
}

std::string Engine::restore(const CheckpointSource& source) const {
  State& state = *state_;
  state.check_usable();
  const std::scoped_lock guard(state.lock);
  Totals totals = state.current_totals();
  if (totals.rows_in > 0 || std::ranges::any_of(state.streams.ports, &PortState::heard)) {
    throw Error(ErrorKind::Usage,
                "a checkpoint can be restored only into a query that has had no event");
  }
  const std::shared_ptr<const Wiring> wiring = state.current_wiring();

  state.broken = true;
  CheckpointReader reader(source);
  const auto read = [&]<typename T>(T& value) { value = reader.number<T>(); };
  check_fingerprint(reader, state.spec.fingerprint());
  std::string note = reader.text();
  const auto now = reader.number<int64_t>();
  const auto loaded_at = reader.number<int64_t>();
  visit_totals(totals, reader.version(), read);
  visit_limits(state.limits, read);

  const auto alias_of = [&](size_t side) {
    return wiring->program.tables.tables[side]->code().alias;
  };
  for (auto count = reader.number<uint32_t>(); count > 0; --count) {
    visit_join(totals.joins[state.spec.joins[read_place(reader, state.spec.joins, alias_of)]],
               read);
  }
  for (auto count = reader.number<uint32_t>(); count > 0; --count) {
    visit_port(state.streams.ports[read_place(reader, state.ports, key_of)], read);
  }
  restore_sides(reader, state);
  if (state.sequel) {
    state.sequel->restore(reader);
  }
  reader.finish();

  state.streams.resume(now, loaded_at);
  const std::scoped_lock totals_guard(state.totals_lock);
  state.totals = std::move(totals);
  state.broken = false;
  return note;
}

}  // namespace tenon::runtime
