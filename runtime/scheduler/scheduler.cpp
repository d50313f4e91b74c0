#include "runtime/scheduler/scheduler.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>

namespace tenon::runtime {
namespace {

/// How soon a source without a wake descriptor is asked again.
constexpr int64_t kAskAgain = 4 * kMillisecond;
/// Enough that the next look is under way while the rows of the last are joined.
constexpr size_t kEventsAhead = 4;
/// How long a stop waits for build sources to catch up.
constexpr int64_t kStopGrace = 2 * kSecond;

std::optional<int64_t> earlier(std::optional<int64_t> one, std::optional<int64_t> other) {
  if (one && other) {
    return std::min(*one, *other);
  }
  return one ? one : other;
}

/// The origin of an event that has lost its first rows.
class ShiftedOrigin final : public Origin {
 public:
  ShiftedOrigin(std::shared_ptr<const Origin> whole, size_t shift)
      : whole_(std::move(whole)), shift_(shift) {}

  Place place_of(size_t row) const override { return whole_->place_of(shift_ + row); }
  std::string position_before(size_t row) const override {
    return whole_->position_before(shift_ + row);
  }

 private:
  std::shared_ptr<const Origin> whole_;
  size_t shift_;
};

Event rows_from(Event event, size_t first) {
  event.batch = event.batch.slice(first, event.batch.rows - first);
  if (!event.ops.empty()) {
    event.ops.erase(event.ops.begin(), event.ops.begin() + static_cast<ptrdiff_t>(first));
  }
  std::erase_if(event.early_rows, [&](size_t row) { return row < first; });
  for (size_t& row : event.early_rows) {
    row -= first;
  }
  if (event.origin) {
    event.origin = std::make_shared<ShiftedOrigin>(event.origin, first);
  }
  return event;
}

}  // namespace

Scheduler::Scheduler(const Engine& engine, std::span<Source* const> sources, Clock& clock,
                     Listener& listener)
    : engine_(&engine), clock_(clock), listener_(listener), backlog_(engine.work_account()) {
  for (size_t port = 0; port < sources.size(); ++port) {
    feeds_.push_back({.source = sources[port]});
    const bool builds = engine.ports()[port].kind == Port::Kind::Build;
    (builds ? build_ports_ : driving_ports_).push_back(port);
    catch_up_.add(engine.ports()[port], *sources[port]);
    patience_ = std::max(patience_, engine.ports()[port].wait_on_miss);
  }
}

bool Scheduler::run() {
  advance_clock();
  // The gate can only hold rows back for a side that it has heard from.
  for (size_t port = feeds_.size(); port-- > 0;) {
    take_from(port);
  }
  while (!finished()) {
    if (listener_.wants_stop() && !owes_rows()) {
      return false;
    }
    advance_clock();
    const bool moved = step();
    const std::optional<int64_t> call_again = listener_.between_events(now_);
    if (!moved && !finished()) {
      sleep(call_again);
    }
  }
  return true;
}

void Scheduler::settle() {
  advance_clock();
  while (!engine_->finished() && step()) {
  }
}

bool Scheduler::finished() const {
  return engine_->finished() ||
         (!held_ && backlog_.empty() &&
          std::ranges::none_of(driving_ports_, [&](size_t port) { return is_open(port); }));
}

std::optional<std::string> Scheduler::position(size_t port) const {
  std::optional<std::string> after_event = feeds_[port].source->position();
  if (!after_event) {
    return std::nullopt;
  }
  if (!held_ || held_->port != port) {
    const Origin* waiting = port == 0 ? backlog_.first_origin() : nullptr;
    return waiting != nullptr ? waiting->position_before(0) : after_event;
  }
  if (!held_->event.origin) {
    return std::nullopt;
  }
  return held_->event.origin->position_before(held_->taken);
}

void Scheduler::switch_engine(const Engine& engine) {
  engine_ = &engine;
  if (held_) {
    const size_t port = held_->port;
    Event rest = rows_from(held_->event, held_->taken);
    held_.reset();
    offer(port, std::move(rest));
  }
}

bool Scheduler::is_open(size_t port) const {
  // The engine's word on `end` does not count: a stream that ended before a restart may go on.
  return !feeds_[port].ended && !(engine_->ports()[port].history_only && engine_->port_done(port));
}

std::optional<size_t> Scheduler::port_within_transaction() const {
  const auto port = std::ranges::find_if(
      build_ports_, [&](size_t each) { return feeds_[each].source->is_within_transaction(); });
  return port == build_ports_.end() ? std::nullopt : std::optional(*port);
}

bool Scheduler::driving_is_held() const {
  return held_ || !engine_->gate_open() || is_catching_up() || port_within_transaction();
}

bool Scheduler::is_catching_up() const {
  return !held_ && !backlog_.empty() && !catch_up_.clears(backlog_.front().ticket);
}

bool Scheduler::may_read_ahead() const {
  if (!has_backlog() || stop_by_ || !engine_->gate_open() || !backlog_.has_room() ||
      port_within_transaction()) {
    return false;
  }
  return held_ ? engine_->match_timeout().has_value() : backlog_.size() < kEventsAhead;
}

/// The rows of a pipe cannot come again, so a stop lets those that were read finish their waits.
bool Scheduler::owes_rows() {
  const size_t rows = backlog_.rows() + (held_ ? held_->event.batch.rows - held_->taken : 0);
  if (rows == 0 || feeds_[0].source->position()) {
    return false;
  }
  if (!stop_by_) {
    stop_by_ = has_backlog() ? now_ + patience_.value_or(0) + kStopGrace : now_;
    clock_.ignore_interrupt();
  }
  if (now_ >= *stop_by_) {
    listener_.on_warning(fmt::format(
        "stopped with {} rows read and not joined, which waited for {}", rows, describe_wait()));
  }
  return now_ < *stop_by_;
}

void Scheduler::advance_clock() {
  // A recording holds whole milliseconds, so the engine must never see a finer time.
  const int64_t now = clock_.now() / kMillisecond * kMillisecond;
  if (now <= now_) {
    return;
  }
  now_ = now;
  const std::optional<int64_t> deadline = engine_->next_deadline();
  engine_->set_clock(now);
  listener_.on_clock(now, deadline && *deadline <= now);
}

bool Scheduler::step() {
  if (port_within_transaction()) {
    return step_transaction();
  }
  const bool burst_is_over = burst_ >= kBuildBurst;
  if (!burst_is_over && step_build()) {
    watch_wait(false);
    return true;
  }
  burst_ = 0;
  const bool has_read = read_ahead();
  const bool moved = step_driving();
  watch_wait(moved);
  if (!moved && (held_ || !has_read)) {
    pause();
  }
  return moved || has_read || (burst_is_over && step_build());
}

/// No other transaction begins meanwhile, or driving rows might never find a gap between them.
bool Scheduler::step_transaction() {
  const bool moved = std::ranges::any_of(build_ports_, [&](size_t port) {
    return feeds_[port].source->is_within_transaction() && take_from(port);
  });
  burst_ += moved ? 1 : 0;
  watch_wait(false);
  if (!moved) {
    pause();
  }
  return moved;
}

bool Scheduler::step_build() {
  for (size_t tried = 0; tried < build_ports_.size(); ++tried) {
    const size_t port = build_ports_[next_build_];
    next_build_ = (next_build_ + 1) % build_ports_.size();
    const bool was_in_history = feeds_[port].in_history;
    if (take_from(port)) {
      burst_ += was_in_history || feeds_[port].ended ? 0 : 1;
      return true;
    }
  }
  return false;
}

bool Scheduler::step_driving() {
  if (!engine_->gate_open()) {
    return false;
  }
  if (held_) {
    const size_t taken_before = held_->taken;
    drain(*held_);
    if (!held_->run.done()) {
      return held_->taken > taken_before;
    }
    held_.reset();
    return true;
  }
  if (has_backlog()) {
    return take_from_backlog();
  }
  if (driving_ports_.size() == 1) {
    return take_from(driving_ports_[0]);
  }

  // The side that lags goes first, since that is what lets stored rows expire.
  size_t& first = driving_ports_[0];
  size_t& second = driving_ports_[1];
  const std::optional<int64_t> first_mark = engine_->watermark(first);
  const std::optional<int64_t> second_mark = engine_->watermark(second);
  if (first_mark && second_mark && *second_mark < *first_mark) {
    std::swap(first, second);
  }
  if (take_from(first)) {
    std::swap(first, second);
    return true;
  }
  return take_from(second);
}

bool Scheduler::read_ahead() {
  if (!has_backlog() || !engine_->gate_open()) {
    return false;
  }
  std::optional<Event> event = may_read_ahead() ? read(0) : std::nullopt;
  const bool has_read = event.has_value();
  if (event && (event->kind != EventKind::Heartbeat || backlog_.empty())) {
    const bool has_rows = event->kind == EventKind::Rows;
    if (has_rows && patience_ && !event->arrived) {
      event->arrived = now_;
    }
    backlog_.push(std::move(*event), has_rows ? catch_up_.ticket() : 0);
  }
  for (const std::string& warning : catch_up_.advance(now_)) {
    listener_.on_warning(warning);
  }
  return has_read;
}

bool Scheduler::take_from_backlog() {
  if (backlog_.empty() || is_catching_up()) {
    return false;
  }
  offer(0, backlog_.pop());
  return true;
}

std::optional<Event> Scheduler::read(size_t port) {
  Feed& feed = feeds_[port];
  std::optional<Event> event = is_open(port) ? feed.source->poll() : std::nullopt;
  if (!event) {
    return std::nullopt;
  }
  if (event->kind == EventKind::HistoryStart || event->kind == EventKind::HistoryEnd) {
    feed.in_history = event->kind == EventKind::HistoryStart;
  }
  feed.ended = event->kind == EventKind::End;
  event->moves_watermark = event->moves_watermark && !feed.source->sets_own_watermark();
  return event;
}

bool Scheduler::take_from(size_t port) {
  std::optional<Event> event = read(port);
  if (!event) {
    return false;
  }
  offer(port, std::move(*event));
  return true;
}

void Scheduler::offer(size_t port, Event event) {
  Offer made{.port = port, .event = event, .run = engine_->offer(port, std::move(event))};
  drain(made);
  if (!made.run.done()) {
    held_.emplace(std::move(made));
  }
}

void Scheduler::drain(Offer& offer) {
  const size_t rows = offer.event.batch.rows;
  try {
    while (const std::optional<Batch> batch = offer.run.next()) {
      has_new_output_ = true;
      listener_.on_output(*batch);
    }
  } catch (...) {
    listener_.on_applied(offer.port, offer.event, offer.taken, rows);
    throw;
  }
  const size_t taken = offer.run.done() ? rows : offer.run.taken();
  if (offer.run.done() || taken > offer.taken) {
    listener_.on_applied(offer.port, offer.event, offer.taken, taken);
  }
  offer.taken = taken;
}

void Scheduler::pause() {
  if (std::exchange(has_new_output_, false)) {
    listener_.on_pause();
  }
}

void Scheduler::watch_wait(bool driving_moved) {
  if (driving_moved || !driving_is_held()) {
    wait_timer_.reset();
  }
  if (!driving_is_held()) {
    return;
  }
  const std::optional<int64_t> waited = wait_timer_.still_waiting(now_);
  if (const std::string awaited = waited ? describe_wait() : ""; !awaited.empty()) {
    listener_.on_wait(awaited, *waited);
  }
}

std::string Scheduler::describe_wait() const {
  if (const std::optional<size_t> port = port_within_transaction()) {
    const std::string hindrance = feeds_[*port].source->hindrance();
    return fmt::format("the rest of the changes to {}{}{}", engine_->ports()[*port].name,
                       hindrance.empty() ? "" : ": ", hindrance);
  }
  if (is_catching_up()) {
    return catch_up_.describe_wait(backlog_.front().ticket);
  }
  std::optional<Wait> wait = engine_->waiting_for();
  if (!wait) {
    return {};
  }
  const Feed& awaited = feeds_[wait->port];
  if (const std::string hindrance = awaited.source->hindrance(); !hindrance.empty()) {
    return wait->description + "; " + hindrance;
  }
  if (const std::optional<double> share = awaited.source->progress(); share && awaited.in_history) {
    wait->description += fmt::format("; {:.0f}% of its history is read", 100 * *share);
  }
  return wait->description;
}

void Scheduler::sleep(std::optional<int64_t> until) {
  if (const std::optional<int64_t> deadline = engine_->next_deadline()) {
    // The engine sees whole milliseconds, so it meets a deadline at the next one.
    until = earlier(until, std::max(*deadline, now_ + kMillisecond));
  }
  until = earlier(earlier(until, wait_timer_.due()), earlier(catch_up_.due(), stop_by_));

  const bool held = has_backlog() ? !may_read_ahead() : driving_is_held();
  const bool awaits_transaction = port_within_transaction().has_value();
  std::vector<int> descriptors;
  for (size_t port = 0; port < feeds_.size(); ++port) {
    if (!is_open(port) || (held && engine_->ports()[port].kind != Port::Kind::Build) ||
        (awaits_transaction && !feeds_[port].source->is_within_transaction())) {
      continue;
    }
    const int descriptor = feeds_[port].source->wake_descriptor();
    if (descriptor >= 0) {
      descriptors.push_back(descriptor);
    } else {
      until = earlier(until, now_ + kAskAgain);
    }
  }
  clock_.sleep(descriptors, until);
}

}  // namespace tenon::runtime
