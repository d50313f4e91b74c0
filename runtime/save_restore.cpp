// Engine::save and Engine::restore. docs/checkpoints.md has the format.

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include <fmt/format.h>

#include "runtime/checkpoint/succession.h"
#include "runtime/engine_state.h"
#include "runtime/stream/side_state.h"
#include "runtime/survey.h"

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

struct NumberReader {
  template <typename T>
  void operator()(T& value) const {
    value = reader.number<T>();
  }

  CheckpointReader& reader;
};

/// Rows that are joined as they come are not counted, so such a stream counts as having had one.
uint64_t rows_given(const PortState& port, bool gives_output) {
  return gives_output ? 1 : port.rows;
}

/// A stream can be both the driving one and a build side.
std::string key_of(const Port& port) {
  return port.kind == Port::Kind::Driving ? "" : port.name;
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

/// Reads all that follows the note. Without a succession the query is the same to the letter, and
/// its parts are found by their names.
class Restorer {
 public:
  Restorer(CheckpointReader& reader, Engine::State& state, const Succession* succession)
      : reader_(reader),
        state_(state),
        succession_(succession),
        snapshot_(state.options.stream_store.get()),
        is_restored_(state.ports.size(), succession == nullptr) {}

  void restore(uint64_t snapshot, Totals& totals) {
    // Opening it empties the store, to which a side that is read before may already have written.
    if (snapshot != 0) {
      snapshot_.open(snapshot);
    }
    const auto now = reader_.number<int64_t>();
    const auto loaded_at = reader_.number<int64_t>();
    visit_totals(totals, reader_.version(), read_);
    Limits dropped{.seen = std::vector<uint64_t>(succession_ ? succession_->earlier_limits : 0)};
    visit_limits(!succession_ || succession_->keeps_limits ? state_.limits : dropped, read_);
    restore_joins(totals);
    succession_ ? inherit_ports() : restore_ports();
    succession_ ? inherit_sides() : restore_sides();
    if (succession_ && !succession_->keeps_summary) {
      reader_.skip_rest();
    } else {
      if (state_.sequel) {
        state_.sequel->restore(reader_);
      }
      reader_.finish();
    }
    state_.streams.resume(now, loaded_at, is_restored_);
  }

 private:
  void restore_joins(Totals& totals) {
    const std::vector<size_t>& joins = state_.spec.joins;
    const std::shared_ptr<const Wiring> wiring = state_.current_wiring();
    const auto alias_of = [&](size_t side) {
      return wiring->program.tables.tables[side]->code().alias;
    };
    const auto count = reader_.number<uint32_t>();
    for (size_t index = 0; index < count; ++index) {
      size_t place = std::ranges::find(joins, reader_.text(), alias_of) - joins.begin();
      place = succession_ && succession_->changes_nothing ? index : place;
      ProbeCounters dropped;
      visit_join(place < joins.size() ? totals.joins[joins[place]] : dropped, read_);
    }
  }

  void restore_ports() {
    for (auto count = reader_.number<uint32_t>(); count > 0; --count) {
      visit_port(state_.streams.ports[read_place(reader_, state_.ports, key_of)], read_);
    }
  }

  void inherit_ports() {
    const auto count = reader_.number<uint32_t>();
    for (size_t earlier = 0; earlier < count; ++earlier) {
      reader_.text();
      PortState saved;
      visit_port(saved, read_);
      const auto heir = std::ranges::find(succession_->streams, std::optional(earlier),
                                          &Succession::Stream::from);
      if (heir != succession_->streams.end()) {
        saved.watermark = heir->keeps_watermark ? saved.watermark : PortState::kNoWatermark;
        saved.ended &= !succession_->forgets_ends;
        const size_t port = heir - succession_->streams.begin();
        state_.streams.ports[port] = saved;
        is_restored_[port] = true;
      }
    }
  }

  void restore_sides() {
    std::set<std::string> restored;
    for (auto count = reader_.number<uint32_t>(); count > 0; --count) {
      const std::string name = reader_.text();
      const size_t port = read_place(reader_, state_.ports, key_of);
      const std::vector<size_t> saved = read_saved_columns(reader_);
      const auto side = std::ranges::find_if(
          state_.streams.sides, [&](const StreamSide& each) { return each.spec().name == name; });
      if (side == state_.streams.sides.end()) {
        restore_side(reader_, {}, ColumnPlaces(saved.size()), snapshot_);
      } else if (side->spec().port == port) {
        restore_side(reader_, std::array{&*side}, {saved.begin(), saved.end()}, snapshot_);
      } else {
        throw damaged_checkpoint("a side has the wrong stream");
      }
      restored.insert(name);
    }
    for (const StreamSpec& stream : state_.spec.streams) {
      if (!stream.optional && !restored.contains(stream.name)) {
        throw damaged_checkpoint("it lacks the state of " + stream.name);
      }
    }
  }

  void inherit_sides() {
    const auto count = reader_.number<uint32_t>();
    for (size_t earlier = 0; earlier < count; ++earlier) {
      reader_.text();
      reader_.text();
      ColumnPlaces places(read_saved_columns(reader_).size());
      std::vector<StreamSide*> heirs;
      for (size_t side = 0; side < succession_->sides.size(); ++side) {
        if (succession_->sides[side].from == earlier) {
          heirs.push_back(&state_.streams.sides[side]);
          places = succession_->sides[side].columns;
        }
      }
      restore_side(reader_, heirs, places, snapshot_);
    }
  }

  CheckpointReader& reader_;
  const NumberReader read_{reader_};
  Engine::State& state_;
  const Succession* succession_;
  SnapshotReader snapshot_;
  /// By port.
  std::vector<bool> is_restored_;
};

/// Nothing if the query is the same to the letter. Throws unless it gives the same rows.
std::optional<Succession> harmless_succession(const Outline& then, const Outline& now) {
  const std::optional<Difference> difference = first_difference(then, now);
  if (!difference) {
    return std::nullopt;
  }
  const std::string hint = "run the query that wrote it, or start afresh without the checkpoint";
  if (then.meaning.empty()) {
    throw another_query_error(difference->text(), hint);
  }
  Succession succession = plan_succession(then, now, std::vector<bool>(now.streams.size()));
  if (!succession.changes_nothing) {
    throw another_query_error(succession.difference, hint);
  }
  return succession;
}

Outline outline_with_counts(Engine::State& state) {
  Outline outline = state.spec.outline(state.spec);
  for (size_t port = 0; port < outline.streams.size(); ++port) {
    outline.streams[port].rows =
        rows_given(state.streams.ports[port], state.ports[port].gives_output());
  }
  for (size_t side = 0; side < outline.sides.size(); ++side) {
    outline.sides[side].rows = state.streams.sides[side].table().row_count();
  }
  outline.is_limit_reached = state.limits.reached;
  return outline;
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

std::vector<Journal*> journals_to_save(const Engine::State& state) {
  std::vector<Journal*> journals;
  for (const StreamSide& side : state.streams.sides) {
    if (belongs_in_store(side, state.options.thresholds)) {
      journals.push_back(side.journal());
    }
  }
  return journals;
}

/// No checkpoint can then be taken for that of another snapshot. It is never 0.
uint64_t random_snapshot_name() {
  std::random_device random;
  return (uint64_t{random()} << 32) | random() | 1;
}

void save_sides(CheckpointWriter& writer, Engine::State& state,
                const std::vector<Journal*>& journals, uint64_t snapshot) {
  if (!journals.empty()) {
    state.streams.keeper->begin_snapshot(journals, snapshot);
  }
  writer.number<uint32_t>(state.streams.sides.size());
  // In the plan's order: a changed query finds the side that it inherits by its place.
  for (const StreamSide& side : state.streams.sides) {
    const bool is_in_store = std::ranges::contains(journals, side.journal());
    writer.text(side.spec().name);
    writer.text(key_of(state.ports[side.spec().port]));
    save_side(writer, side, is_in_store ? std::optional(snapshot) : std::nullopt);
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
  const std::vector<Journal*> journals = journals_to_save(state);
  Outline outline = outline_with_counts(state);
  outline.snapshot = journals.empty() ? 0 : random_snapshot_name();
  outline.write(writer);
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
  save_sides(writer, state, journals, outline.snapshot);
  if (state.sequel) {
    state.sequel->save(writer);
  }
  writer.finish();
}

std::string Engine::restore(const CheckpointSource& source, const Succession* succession) const {
  State& state = *state_;
  state.check_usable();
  const std::scoped_lock guard(state.lock);
  Totals totals = state.current_totals();
  if (totals.rows_in > 0 || std::ranges::any_of(state.streams.ports, &PortState::heard)) {
    throw Error(ErrorKind::Usage,
                "a checkpoint can be restored only into a query that has had no event");
  }

  state.broken = true;
  CheckpointReader reader(source);
  const Outline then = Outline::read(reader);
  const std::optional<Succession> harmless =
      succession ? std::nullopt : harmless_succession(then, state.spec.outline(state.spec));
  std::string note = reader.text();
  Restorer(reader, state, harmless ? &*harmless : succession).restore(then.snapshot, totals);

  const std::scoped_lock totals_guard(state.totals_lock);
  state.totals = std::move(totals);
  state.broken = false;
  return note;
}

Outline Engine::outline() const {
  const std::shared_lock guard(state_->lock);
  return outline_with_counts(*state_);
}

void survey_checkpoint(CheckpointReader& reader, Outline& outline) {
  const NumberReader read{reader};
  reader.number<int64_t>();
  reader.number<int64_t>();
  Totals totals;
  visit_totals(totals, reader.version(), read);
  Limits limits{.seen = std::vector<uint64_t>(outline.limits.size())};
  visit_limits(limits, read);
  outline.is_limit_reached = limits.reached;
  for (auto count = reader.number<uint32_t>(); count > 0; --count) {
    reader.text();
    ProbeCounters join;
    visit_join(join, read);
  }
  std::vector<PortState> ports;
  for (auto count = reader.number<uint32_t>(); count > 0; --count) {
    outline.streams.push_back({.name = reader.text()});
    visit_port(ports.emplace_back(), read);
  }
  for (auto count = reader.number<uint32_t>(); count > 0; --count) {
    Outline::Side& side = outline.sides.emplace_back(Outline::Side{.name = reader.text()});
    side.stream = read_place(reader, outline.streams, &Outline::Stream::name);
    side.optional = side.name.ends_with(" (filtered)");
    std::ranges::copy(read_saved_columns(reader), std::back_inserter(side.columns));
    side.rows = skip_side(reader, side.columns.size());
  }
  // Only a two-way join stores driving rows, and it has no third stream.
  const bool is_two_way = std::ranges::contains(outline.sides, 0U, &Outline::Side::stream);
  for (size_t port = 0; port < ports.size(); ++port) {
    outline.streams[port].gives_output = port == 0 || is_two_way;
    outline.streams[port].rows = rows_given(ports[port], port == 0 || is_two_way);
  }
  outline.summary = reader.skip_rest() ? Outline::Summary::Windows : Outline::Summary::None;
}

}  // namespace tenon::runtime
