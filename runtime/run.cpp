#include <algorithm>
#include <list>

#include "runtime/engine_state.h"
#include "runtime/exec/crew.h"

namespace tenon::runtime {
namespace {

/// Holds an engine's lock in the way that a probe needs.
class ProbeLock {
 public:
  ProbeLock(StateLock& lock, bool exclusive, bool shared) {
    if (exclusive) {
      exclusive_ = std::unique_lock(lock);
    } else if (shared) {
      shared_ = std::shared_lock(lock);
    }
  }

 private:
  std::unique_lock<StateLock> exclusive_;
  std::shared_lock<StateLock> shared_;
};

/// Rows that a two-way join has stored no longer know where they came from.
class StoredRows : public Origin {
 public:
  Place place_of(size_t /*row*/) const override {
    return {"the two-way join", "a stored left row"};
  }
  std::string position_before(size_t /*row*/) const override { return {}; }
};

}  // namespace

struct Run::State {
  State(std::shared_ptr<Engine::State> owner, size_t port_index, Event offered,
        std::shared_ptr<Limits> own)
      : engine(std::move(owner)),
        port(port_index),
        event(std::move(offered)),
        own_limits(std::move(own)) {
    const std::scoped_lock guard(engine->ledger_lock);
    program = engine->program;
    rows_before = engine->totals.rows_in;
  }

  std::optional<Batch> next();

  /// Each of these returns false if it must wait.
  bool step();
  bool take_malformed();
  bool join_rows();
  void take_signal();
  void apply_rows();

  Limits* limits() {
    return own_limits ? own_limits.get() : engine->limits.seen.empty() ? nullptr : &engine->limits;
  }
  FaultReporter faults_of(const Event& source) const {
    return {engine->spec.ports[port].rules, engine->options, source, rows_before};
  }
  void start_task();
  void watch_matches();
  void keep_joined_rows(const Piece& piece);
  bool join_unmatched();
  void deliver(Piece piece, const FaultReporter& faults, size_t rows_in);
  void check_size() const;

  std::shared_ptr<Engine::State> engine;
  size_t port;
  Event event;
  std::shared_ptr<Limits> own_limits;
  std::shared_ptr<const Program> program;
  uint64_t rows_before = 0;

  size_t position = 0;
  bool has_begun = false;
  bool is_used_up = false;
  bool is_done = false;
  bool limit_reached = false;
  std::optional<Crew> crew;
  /// Where the crew's task ends, if it has one.
  std::optional<size_t> task_end;
  /// Of a two-way LEFT join: which of the event's rows have matched.
  std::vector<bool> matched;
  std::list<Batch> ready;
  /// Thrown once `ready` is empty.
  std::optional<Error> failure;
};

std::optional<Batch> Run::State::next() {
  engine->check_usable();
  while (ready.empty()) {
    if (failure) {
      throw Error(*failure);
    }
    if (!limit_reached && engine->two_way && join_unmatched()) {
      continue;
    }
    is_done = is_used_up || limit_reached;
    if (is_done || !step()) {
      return std::nullopt;
    }
  }
  Batch batch = std::move(ready.front());
  ready.pop_front();
  return batch;
}

bool Run::State::step() {
  if (event.kind == EventKind::Malformed) {
    return take_malformed();
  }
  if (event.kind != EventKind::Rows) {
    take_signal();
  } else if (event.batch.rows == 0) {
    is_used_up = true;
  } else if (engine->ports[port].kind == Port::Kind::Build) {
    apply_rows();
  } else {
    return join_rows();
  }
  return true;
}

void Run::State::take_signal() {
  const std::scoped_lock guard(engine->lock);
  engine->streams.take_signal(port, event);
  is_used_up = true;
}

bool Run::State::take_malformed() {
  {
    const std::shared_lock guard(engine->lock);
    if (port == 0 && !engine->streams.gate().is_open()) {
      return false;
    }
    is_used_up = true;
    if (!engine->streams.listens_to(port)) {
      return true;
    }
  }
  faults_of(event).report_malformed();
  const std::scoped_lock guard(engine->ledger_lock);
  engine->totals.rows_in += port == 0 ? 1 : 0;
  ++engine->totals.rejected_rows;
  return true;
}

void Run::State::check_size() const {
  const size_t bytes = program->tables.bytes() + engine->streams.held_bytes();
  check_memory(bytes, engine->spec.memory_limit, engine->ports[port].name);
}

void Run::State::apply_rows() {
  const size_t begin = position;
  size_t end = std::min(event.batch.rows, position + engine->options.thresholds.batch_rows);
  std::vector<SetAside> rejected;
  std::unique_lock guard(engine->lock);
  Streams& streams = engine->streams;
  if (!std::exchange(has_begun, true)) {
    rows_before = streams.ports[port].rows;
  }
  streams.expect_rows(port);
  if (!streams.listens_to(port)) {
    end = position = event.batch.rows;
  }

  const FaultReporter faults = faults_of(event);
  const std::vector<SetAside> invalid = find_invalid_rows(faults.rules, event, position, end);
  for (auto bad = invalid.begin(); position < end && !failure;) {
    std::optional<Stop> stop =
        streams.apply_rows(port, event, position, bad == invalid.end() ? end : bad->row);
    if (!stop && bad != invalid.end()) {
      stop = Stop{Status::Invalid, position, (bad++)->reason};
    }
    if (stop && faults.rejects()) {
      rejected.push_back({position++, stop->message});
    } else if (stop) {
      failure = faults.error_for(*stop);
    }
  }
  streams.ports[port].rows += position - begin;
  is_used_up = position == event.batch.rows;
  check_size();
  guard.unlock();
  deliver({.set_aside = std::move(rejected)}, faults, 0);
}

bool Run::State::join_rows() {
  const size_t begin = position;
  Piece piece;
  {
    const bool shares_limits = limits() != nullptr && own_limits == nullptr;
    const bool changes_streams =
        engine->has_streams && (engine->is_ordered || !engine->driving_heard);
    const ProbeLock guard(engine->lock, changes_streams || shares_limits, engine->has_streams);
    Streams& streams = engine->streams;
    if (changes_streams) {
      streams.expect_rows(port);
      engine->driving_heard = true;
    }
    if (engine->has_streams && !streams.gate().is_open()) {
      return false;
    }
    limit_reached = limits() != nullptr && limits()->reached;
    if (limit_reached || (engine->has_streams && !streams.listens_to(port))) {
      position = limit_reached ? position : event.batch.rows;
      is_used_up = true;
      return true;
    }
    if (!task_end) {
      start_task();
    }
    piece = crew->pull();
    if (engine->is_ordered) {
      keep_joined_rows(piece);
    }
  }

  position = piece.reached;
  is_used_up = position == event.batch.rows && !piece.stop;
  if (engine->is_ordered || piece.stop || position == task_end) {
    task_end.reset();
  }
  const bool must_wait = piece.stop && piece.stop->status == Status::Wait;
  deliver(std::move(piece), faults_of(event), port == 0 ? position - begin : 0);
  return !must_wait || !ready.empty();
}

void Run::State::start_task() {
  const PortSpec& spec = engine->spec.ports[port];
  const bool ordered = engine->is_ordered;
  if (!crew) {
    crew.emplace(port == 0 ? *program->main : *program->from_right,
                 ordered ? 1 : engine->options.threads);
  }
  Task task{
      .batch = &event.batch,
      .begin = position,
      .end = ordered ? std::min(event.batch.rows, position + engine->options.thresholds.batch_rows)
                     : event.batch.rows,
      .limits = limits(),
      .rejects = faults_of(event).rejects(),
      .on_streams = engine->has_streams};
  task.skipped = find_invalid_rows(spec.rules, event, task.begin, task.end);
  if (engine->spec.drops_late_rows) {
    find_late_rows(spec, engine->streams.ports[port].watermark, event, task.begin, task.end,
                   task.skipped);
  }
  if (engine->two_way && engine->two_way->keeps_misses()) {
    watch_matches();
  }
  task_end = task.end;
  crew->start(std::move(task));
}

/// Notes which left rows match, whichever side came last.
void Run::State::watch_matches() {
  matched.resize(port == 0 ? event.batch.rows : 0);
  crew->first().executor().on_first_matches = [this](const Frame& frame, size_t begin) {
    StreamSide& left = engine->two_way->side_of(0);
    for (uint32_t tuple = 0; tuple < frame.count; ++tuple) {
      if (port == 0) {
        matched[begin + frame.ids[0][tuple]] = true;
      } else {
        left.table().mark(frame.ids[left.spec().side + 1][tuple]);
      }
    }
  };
}

void Run::State::keep_joined_rows(const Piece& piece) {
  const bool waits = piece.stop && piece.stop->status == Status::Wait;
  engine->awaited_side = waits ? std::optional(piece.stop->side) : std::nullopt;
  if (engine->two_way) {
    engine->two_way->store(port, event, position, piece.reached, piece.set_aside, matched);
    check_size();
  }
  engine->streams.pass_rows(port, event, position, piece.reached);
}

/// Gives the misses of a two-way LEFT join. Returns whether there were any.
bool Run::State::join_unmatched() {
  static const auto kStoredRows = std::make_shared<const StoredRows>();
  Event unmatched{.kind = EventKind::Rows, .origin = kStoredRows};
  const FaultReporter faults{engine->spec.ports[0].rules, engine->options, unmatched};
  std::vector<Piece> pieces;
  {
    const std::scoped_lock guard(engine->lock);
    unmatched.batch = engine->two_way->take_unmatched();
    if (unmatched.batch.rows == 0 || (limits() != nullptr && limits()->reached)) {
      return false;
    }
    Crew joiner(*program->unmatched, 1);
    joiner.start({.batch = &unmatched.batch,
                  .end = unmatched.batch.rows,
                  .limits = limits(),
                  .rejects = faults.rejects(),
                  .on_streams = true});
    do {
      pieces.push_back(joiner.pull());
    } while (pieces.back().reached < unmatched.batch.rows && !pieces.back().stop);
  }
  for (Piece& piece : pieces) {
    deliver(std::move(piece), faults, 0);
  }
  return true;
}

void Run::State::deliver(Piece piece, const FaultReporter& faults, size_t rows_in) {
  const auto late = static_cast<size_t>(std::ranges::count_if(piece.set_aside, &SetAside::late));
  {
    const std::scoped_lock guard(engine->ledger_lock);
    Totals& totals = engine->totals;
    totals.rows_in += rows_in;
    totals.rows_out += piece.output.rows;
    totals.late_rows += late;
    totals.rejected_rows += piece.set_aside.size() - late;
    for (size_t side = 0; side < piece.counters.size(); ++side) {
      totals.joins[side].add(piece.counters[side]);
    }
  }
  if (piece.output.rows > 0) {
    ready.push_back(std::move(piece.output));
  }
  if (piece.stop && piece.stop->status == Status::Limit) {
    limit_reached = true;
  } else if (piece.stop && piece.stop->status != Status::Wait) {
    failure = faults.error_for(*piece.stop);
  }

  for (const SetAside& row : piece.set_aside) {
    faults.report(row);
  }
  for (Miss& miss : piece.misses) {
    miss.origin = faults.event.origin.get();
    engine->options.on_miss(miss);
  }
}

Run Engine::offer(size_t port, Event event, std::shared_ptr<Limits> limits) const {
  return Run(std::make_unique<Run::State>(state_, port, std::move(event), std::move(limits)));
}

Run::Run(std::unique_ptr<State> state) : state_(std::move(state)) {}
Run::Run(Run&& other) noexcept = default;
Run& Run::operator=(Run&& other) noexcept = default;
Run::~Run() = default;

std::optional<Batch> Run::next() {
  return state_->next();
}
bool Run::done() const {
  return state_->is_done;
}
size_t Run::taken() const {
  return state_->position;
}
bool Run::limit_reached() const {
  return state_->limit_reached;
}

}  // namespace tenon::runtime
