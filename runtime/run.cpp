#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "runtime/engine_state.h"

namespace tenon::runtime {
namespace {

/// Rows that a side has stored no longer know where they came from.
class StoredRows : public Origin {
 public:
  Place place_of(size_t /*row*/) const override {
    return {"the two-way join", "a stored left row"};
  }
  std::string position_before(size_t /*row*/) const override { return {}; }
};

/// The rows of an event on their way along a route.
struct Passage {
  Passage(std::shared_ptr<const Wiring> owner, const Route& route, size_t threads, Event rows)
      : wiring(std::move(owner)), event(std::move(rows)), crew(route, threads) {}

  bool is_over() const { return position == event.batch.rows; }

  std::shared_ptr<const Wiring> wiring;
  Event event;
  Crew crew;
  /// The rows before this one are done.
  size_t position = 0;
  /// Where the crew's task ends, if it has one.
  std::optional<size_t> task_end;
  /// As Crew::is_ahead, after the last pull. The crew itself may be asked only under the lock.
  bool is_ahead = false;
};

/// Holds an engine's lock as far as a turn needs it.
class Turn {
 public:
  enum class Access : uint8_t { None, Shared, Exclusive };

  Turn(Engine::State& engine, Access access, const Crew* own = nullptr) {
    if (access == Access::Exclusive) {
      exclusive_ = std::unique_lock(engine.lock);
      engine.make_way(own);
    } else if (access == Access::Shared) {
      shared_ = std::shared_lock(engine.lock);
    }
  }

 private:
  std::unique_lock<StateLock> exclusive_;
  std::shared_lock<StateLock> shared_;
};

}  // namespace

struct Run::State {
  State(std::shared_ptr<Engine::State> owner, size_t port_index, Event event,
        std::shared_ptr<Limits> own, std::shared_ptr<Sequel> own_sequel);

  std::optional<Batch> next();

  /// Each of these returns false if it must wait.
  bool step();
  bool take_malformed();
  bool take_rows();
  void take_signal();
  /// Returns whether there was any work.
  bool scan_expired_rows();
  /// Returns whether it gave a batch.
  bool pull_sequel();
  bool shares_sequel() const { return sequel != nullptr && sequel == engine->sequel; }

  const Event& event() const { return offered->event; }
  bool gives_output() const { return engine->ports[port].gives_output(); }
  Limits* limits() const;
  bool rows_change_streams() const;
  Turn::Access access_for_rows(bool changes_streams) const;
  FaultReporter faults_of(size_t source, const Passage& passage) const {
    return {engine->spec.ports[source].rules, engine->options, passage.event, rows_before};
  }

  /// These need the turn.
  bool admit_rows(bool changes_streams);
  Task next_task() const;
  Piece pull(const std::shared_ptr<Passage>& passage);
  void note_progress(size_t begin, const Piece& piece);
  bool take_expired_rows();

  void count(const Piece& piece, size_t rows_in) const;
  void deliver(Piece piece, const FaultReporter& faults);

  std::shared_ptr<Engine::State> engine;
  size_t port;
  std::shared_ptr<Limits> own_limits;
  std::shared_ptr<Sequel> sequel;
  std::shared_ptr<Passage> offered;
  /// Rows that have expired from a side, which go before any more of the event, and their port.
  std::shared_ptr<Passage> expired;
  size_t expired_port = 0;
  uint64_t rows_before = 0;
  /// When the event was read, or else when its rows were first admitted.
  std::optional<int64_t> arrived;

  bool is_used_up = false;
  bool is_done = false;
  bool limit_reached = false;
  /// The last piece's output, of which the first `given` batches are gone.
  std::vector<Batch> ready;
  size_t given = 0;
  Reservation ready_memory;
  /// Thrown once all of `ready` is given.
  std::exception_ptr failure;
};

Run::State::State(std::shared_ptr<Engine::State> owner, size_t port_index, Event event,
                  std::shared_ptr<Limits> own, std::shared_ptr<Sequel> own_sequel)
    : engine(std::move(owner)),
      port(port_index),
      own_limits(std::move(own)),
      sequel(own_sequel       ? std::move(own_sequel)
             : gives_output() ? engine->sequel
                              : nullptr) {
  std::unique_lock guard(engine->totals_lock);
  std::shared_ptr<const Wiring> wiring = engine->wiring;
  rows_before = engine->totals.rows_in;
  guard.unlock();
  const Route& route = wiring->of_port[port];
  const size_t threads = engine->is_ordered ? 1 : engine->options.threads;
  offered = std::make_shared<Passage>(std::move(wiring), route, threads, std::move(event));
}

std::optional<Batch> Run::State::next() {
  engine->check_usable();
  const AccountScope scope(engine->work);
  while (given == ready.size()) {
    ready_memory = {};
    if (!failure && !limit_reached && engine->has_expiry && scan_expired_rows()) {
      continue;
    }
    if (sequel && pull_sequel()) {
      continue;
    }
    if (failure) {
      std::rethrow_exception(failure);
    }
    is_done = is_used_up || limit_reached;
    if (is_done || !step()) {
      return std::nullopt;
    }
  }
  return std::move(ready[given++]);
}

bool Run::State::step() {
  if (event().kind == EventKind::Malformed) {
    return take_malformed();
  }
  if (event().kind != EventKind::Rows) {
    take_signal();
  } else if (event().batch.rows == 0) {
    is_used_up = true;
  } else {
    return take_rows();
  }
  return true;
}

bool Run::State::pull_sequel() {
  const bool is_shared = shares_sequel();
  const Turn turn(*engine, is_shared ? Turn::Access::Exclusive : Turn::Access::None,
                  &offered->crew);
  // Rows that are due to expire, or are half joined, have output to come.
  const bool is_settled = !offered->is_ahead && !(failure && engine->has_expiry);
  const bool has_ended =
      is_shared ? engine->streams.have_all_rows_come() : event().kind == EventKind::End;
  if (is_settled && !failure && (has_ended || (limits() != nullptr && limits()->reached))) {
    sequel->end();
  } else if (is_settled && is_shared) {
    sequel->advance(engine->streams.driving_horizon());
  }
  std::optional<Batch> batch = sequel->next();
  if (!batch) {
    limit_reached = limit_reached || (sequel->is_done() && !has_ended);
    if (is_shared) {
      engine->has_sequel_stopped = limit_reached;
    }
    return false;
  }
  ready = {std::move(*batch)};
  given = 0;
  const std::scoped_lock guard(engine->totals_lock);
  engine->totals.rows_out += ready[0].rows;
  return true;
}

void Run::State::take_signal() {
  // The end of one call's input is not the end of its stream.
  if (sequel && !shares_sequel()) {
    is_used_up = true;
    return;
  }
  const Turn turn(*engine, Turn::Access::Exclusive);
  engine->streams.take_signal(port, event());
  is_used_up = true;
}

bool Run::State::take_malformed() {
  {
    const Turn turn(*engine, Turn::Access::Shared);
    if (port == 0 && !engine->streams.gate().is_open()) {
      return false;
    }
    is_used_up = true;
    if (!engine->streams.listens_to(port)) {
      return true;
    }
  }
  faults_of(port, *offered).report_malformed();
  const std::scoped_lock guard(engine->totals_lock);
  engine->totals.rows_in += port == 0 ? 1 : 0;
  ++engine->totals.rejected_rows;
  return true;
}

Limits* Run::State::limits() const {
  if (own_limits != nullptr) {
    return own_limits.get();
  }
  return engine->has_limits && gives_output() ? &engine->limits : nullptr;
}

/// The first driving rows do, as the gate hears of them.
bool Run::State::rows_change_streams() const {
  return engine->has_streams && (engine->is_ordered || !gives_output() || !engine->driving_heard);
}

Turn::Access Run::State::access_for_rows(bool changes_streams) const {
  if (changes_streams || limits() == &engine->limits || shares_sequel()) {
    return Turn::Access::Exclusive;
  }
  return engine->has_streams ? Turn::Access::Shared : Turn::Access::None;
}

bool Run::State::take_rows() {
  const size_t begin = offered->position;
  Piece piece;
  {
    const bool changes_streams = rows_change_streams();
    const Turn turn(*engine, access_for_rows(changes_streams), &offered->crew);
    if (!offered->is_ahead && !admit_rows(changes_streams)) {
      return is_used_up;
    }
    if (!offered->task_end) {
      if (engine->is_ordered && !arrived) {
        arrived = event().arrived.value_or(engine->streams.clock());
      }
      Task task = next_task();
      offered->task_end = task.end;
      offered->crew.start(std::move(task));
    }
    piece = pull(offered);
    note_progress(begin, piece);
  }

  is_used_up = offered->is_over() && !piece.stop;
  const bool must_wait = piece.stopped_by(Status::Wait);
  count(piece, port == 0 ? piece.reached - begin : 0);
  deliver(std::move(piece), faults_of(port, *offered));
  return !must_wait || given < ready.size();
}

/// Says whether rows may pass now. If they never will, the event is used up.
bool Run::State::admit_rows(bool changes_streams) {
  Streams& streams = engine->streams;
  if (changes_streams || shares_sequel()) {
    streams.expect_rows(port);
    engine->driving_heard = engine->driving_heard || port == 0;
  }
  if (!gives_output()) {
    rows_before = offered->position == 0 ? streams.ports[port].rows : rows_before;
  } else if (engine->has_streams && !streams.gate().is_open()) {
    return false;
  }
  limit_reached = limits() != nullptr && limits()->reached;
  const bool is_ignored = engine->has_streams && !streams.listens_to(port);
  if (is_ignored && !limit_reached) {
    streams.ports[port].rows += gives_output() ? 0 : event().batch.rows - offered->position;
    offered->position = event().batch.rows;
  }
  is_used_up = limit_reached || is_ignored;
  return !is_used_up;
}

Task Run::State::next_task() const {
  // Rows that change the state are taken a batch at a time, so that other threads get their turn.
  const bool takes_turns = engine->is_ordered || !gives_output();
  const size_t begin = offered->position;
  const size_t rows = takes_turns ? engine->options.thresholds.batch_rows : SIZE_MAX;
  Task task = faults_of(port, *offered)
                  .task_from(begin, begin + std::min(rows, event().batch.rows - begin));
  task.limits = limits();
  task.on_streams = engine->has_streams;
  if (engine->spec.drops_late_rows || !gives_output()) {
    find_untimely_rows(engine->spec.ports[port], engine->streams.ports[port], gives_output(), task);
  }
  if (arrived && port == 0) {
    task.awaited_sides = engine->streams.sides_to_await(*arrived);
  }
  return task;
}

Piece Run::State::pull(const std::shared_ptr<Passage>& passage) {
  Piece piece;
  try {
    piece = passage->crew.pull();
    for (const Batch& batch : sequel ? std::exchange(piece.output, {}) : std::vector<Batch>()) {
      sequel->take(batch);
    }
  } catch (...) {
    // Its lanes were cut short, so it cannot go on.
    failure = std::current_exception();
    throw;
  }
  passage->position = piece.reached;
  passage->is_ahead = passage->crew.is_ahead();
  if (engine->has_streams && passage->crew.is_mid_row()) {
    engine->note_mid_row({passage, &passage->crew});
  }
  return piece;
}

void Run::State::note_progress(size_t begin, const Piece& piece) {
  if (!gives_output()) {
    engine->streams.note_applied(port, event(), begin, piece);
  } else if (engine->is_ordered) {
    const bool waits = piece.stopped_by(Status::Wait);
    engine->awaited_side = waits ? std::optional(piece.stop->side) : std::nullopt;
    engine->match_deadline =
        waits && piece.stop->awaits_match
            ? std::optional(engine->streams.match_deadline(piece.stop->side, *arrived))
            : std::nullopt;
    engine->streams.note_joined(port, event(), begin, piece.reached);
  }
  // Which rows are late depends on a watermark that another Run may move before the next turn.
  const bool is_stale = engine->is_ordered && !offered->is_ahead;
  if (is_stale || piece.stop || piece.reached == offered->task_end) {
    offered->task_end.reset();
  }
}

bool Run::State::scan_expired_rows() {
  Piece piece;
  {
    const std::scoped_lock guard(engine->lock);
    if (expired == nullptr && (offered->is_ahead || !take_expired_rows())) {
      return false;
    }
    if (expired == nullptr) {
      return true;
    }
    engine->make_way(&expired->crew);
    piece = pull(expired);
  }
  const std::shared_ptr<Passage> passage = expired;
  if (passage->is_over() || piece.stop) {
    expired.reset();
  }
  count(piece, 0);
  deliver(std::move(piece), faults_of(expired_port, *passage));
  return true;
}

/// Lets rows of one side expire, and says whether any did. Those to be scanned become `expired`.
bool Run::State::take_expired_rows() {
  static const auto kStoredRows = std::make_shared<const StoredRows>();
  const std::optional<size_t> index = engine->streams.side_with_expired_rows();
  if (!index) {
    return false;
  }
  engine->make_way();
  const Thresholds& thresholds = engine->options.thresholds;
  Batch rows = engine->streams.take_expired_rows(
      *index, thresholds.batch_rows, engine->work.batch_bytes(thresholds.batch_bytes, 1));
  Limits* const counts = own_limits ? own_limits.get() : &engine->limits;
  if (rows.rows > 0 && !counts->reached) {
    expired_port = engine->spec.streams[*index].port;
    expired = std::make_shared<Passage>(
        offered->wiring, offered->wiring->of_expired[*index], 1,
        Event{.kind = EventKind::Rows, .batch = std::move(rows), .origin = kStoredRows});
    expired->crew.start({.event = &expired->event,
                         .end = expired->event.batch.rows,
                         .limits = counts,
                         .rejects = faults_of(expired_port, *expired).rejects(),
                         .on_streams = true});
  }
  return true;
}

void Run::State::count(const Piece& piece, size_t rows_in) const {
  const auto late = static_cast<size_t>(std::ranges::count_if(piece.set_aside, &SetAside::late));
  const auto early = static_cast<size_t>(std::ranges::count_if(piece.set_aside, &SetAside::early));
  const std::scoped_lock guard(engine->totals_lock);
  Totals& totals = engine->totals;
  totals.rows_in += rows_in;
  for (const Batch& batch : piece.output) {
    totals.rows_out += batch.rows;
  }
  totals.late_rows += late;
  totals.rejected_rows += piece.set_aside.size() - late - early;
  totals.early_rows += early;
  for (size_t side = 0; side < piece.counters.size(); ++side) {
    totals.joins[side].add(piece.counters[side]);
  }
}

void Run::State::deliver(Piece piece, const FaultReporter& faults) {
  if (piece.stopped_by(Status::Limit)) {
    limit_reached = true;
  } else if (piece.stop && !piece.stopped_by(Status::Wait)) {
    failure = faults.failure_for(*piece.stop);
  }
  ready = std::move(piece.output);
  ready_memory = std::move(piece.memory);
  given = 0;

  for (const SetAside& row : piece.set_aside) {
    faults.report(row);
  }
  for (Miss& miss : piece.misses.all()) {
    miss.origin = faults.event.origin.get();
    engine->options.on_miss(miss);
  }
}

Run Engine::offer(size_t port, Event event, std::shared_ptr<Limits> limits,
                  std::shared_ptr<Sequel> sequel) const {
  return Run(std::make_unique<Run::State>(state_, port, std::move(event), std::move(limits),
                                          std::move(sequel)));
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
  return state_->offered->position;
}
bool Run::is_failing() const {
  return state_->failure != nullptr;
}
bool Run::limit_reached() const {
  return state_->limit_reached;
}

}  // namespace tenon::runtime
