#include "connectors/postgres/follower.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include <fmt/format.h>

#include "connectors/postgres/copy.h"
#include "connectors/postgres/lag_probe.h"
#include "connectors/postgres/stamp.h"

namespace tenon::io::postgres {
namespace {

using runtime::Event;
using runtime::EventKind;
using runtime::kMillisecond;
using runtime::kSecond;

/// Well within any wal_sender_timeout that is in use.
constexpr int64_t kReportGap = 250 * kMillisecond;
constexpr int64_t kShortestPause = 50 * kMillisecond;
constexpr int64_t kWordGap = 10 * kSecond;
constexpr Lsn kLogPageBytes = 8192;

std::string first_slot_name(const Subscription& first) {
  const ReadRequest& request = first.request;
  if (request.position) {
    return Position::decode(*request.position, first.settings.relation).slot;
  }
  return request.is_resumable ? slot_name_for(request.checkpoint, first.settings.relation) : "";
}

}  // namespace

Follower::Follower(const Subscription& first)
    : settings_(first.settings),
      account_(reading_account(first.request.host, settings_.relation)),
      slot_name_(first_slot_name(first)),
      mailbox_({account_, first.request.host.thresholds.batch_bytes, 2},
               first.request.position.has_value()),
      transactions_(mailbox_, {account_, first.request.host.thresholds.chunk_bytes, 8},
                    [this] { await_room(); }) {
  transactions_.set_behind(first.request.position.has_value());
}

Follower::~Follower() {
  is_stopped_ = true;
  mailbox_.bell().raise();
  if (thread_.joinable()) {
    thread_.join();
  }
  if (!slot_name_.empty() && mailbox_.saved_lsn() < made_at_) {
    drop_unsaved_slot();
  }
}

/// No later run could use it, and it would keep the server's log for ever.
void Follower::drop_unsaved_slot() {
  slot_.reset();
  const int64_t deadline = clock_.now() + kSecond;
  try {
    Slot(settings_, slot_name_, stop_on([&] { return clock_.now() > deadline; })).drop();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next run replaces it.
  }
}

size_t Follower::add(Subscription subscription) {
  const Settings& settings = subscription.settings;
  if (settings.publication != settings_.publication) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} and {} share a database, and so a slot, but not their publication",
                            settings_.relation, settings.relation),
                {}, "put both tables in one publication");
  }
  Position start{.slot = slot_name_, .stamp = subscription.stamp};
  const std::optional<std::string>& position = subscription.request.position;
  if (position) {
    const Position saved = Position::decode(*position, settings.relation);
    if (saved.slot == start.slot && is_covered(start.stamp, saved.stamp) && saved.cursor.lsn != 0) {
      start.cursor = saved.cursor;
    } else {
      loss_ = fmt::format(
          "{} is not the table, in the publication, that the checkpoint followed, or a column that "
          "is read was replaced",
          subscription.shape.label);
    }
  }
  is_touched_.push_back(position.has_value());
  if (subscription.request.vitals) {
    vitals_.push_back(subscription.request.vitals);
  }
  return transactions_.add(std::move(subscription), std::move(start), warnings_);
}

void Follower::start() {
  if (!thread_.joinable()) {
    thread_ = std::thread([this] { run(); });
    if (!vitals_.empty()) {
      probe_ = probe_lag(settings_, mailbox_, vitals_);
    }
  }
}

void Follower::run() {
  const AccountScope scope(account_);
  try {
    while (true) {
      try {
        connect_and_follow();
      } catch (const ServerError& error) {
        if (!error.is_passing()) {
          throw;
        }
        note_disconnection(error);
      }
      pause_ = std::clamp(2 * pause_, kShortestPause, kSecond);
      for (const int64_t until = clock_.now() + pause_; clock_.now() < until;) {
        sleep(until);
      }
    }
  } catch (const runtime::Cancelled&) {
    try {
      report();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next run confirms it.
    }
  } catch (...) {
    mailbox_.fail(std::current_exception());
  }
}

void Follower::connect_and_follow() {
  slot_.emplace(settings_, slot_name_, tender());
  check_stamps(questions_.emplace(settings_, tender()));
  const Lsn place = transactions_.earliest_place();
  if (loss_.empty() && place != 0) {
    loss_ = slot_->obstacle_to(place);
  }
  if (!loss_.empty() || place == 0) {
    load();
  } else if (transactions_.reached() == 0) {
    load_newcomers();
  }
  slot_->follow(transactions_.reached(), settings_.publication);
  set_trouble({});
  pause_ = 0;
  follow();
}

void Follower::note_disconnection(const ServerError& error) {
  slot_.reset();
  questions_.reset();
  look_.reset();
  transactions_.interrupt();
  set_trouble(error.message());
  note_service(false);
  const bool was_loading = transactions_.earliest_place() == 0;
  for (size_t stream = 0; stream < is_touched_.size(); ++stream) {
    if (loss_.empty() && !was_loading && lacks_place(stream) && is_touched_[stream]) {
      throw Error(ErrorKind::Io,
                  fmt::format("the snapshot of {} was cut short ({})",
                              reader(stream).subscription().settings.relation, error.message()),
                  {}, "start the job again, and it takes a new snapshot");
    }
  }
  if (loss_.empty() && (was_loading || slot_name_.empty()) &&
      std::ranges::contains(is_touched_, true)) {
    loss_ = fmt::format("{} ({})",
                        was_loading ? "the snapshot was cut short" : "the temporary slot is gone",
                        error.message());
    check_can_reload();
  }
}

void Follower::check_can_reload() const {
  for (size_t stream = 0; stream < is_touched_.size(); ++stream) {
    const Subscription& subscription = reader(stream).subscription();
    if (!is_touched_[stream] || subscription.can_retract()) {
      continue;
    }
    const std::string message = fmt::format("{} cannot go on without losing or repeating rows: {}",
                                            subscription.settings.relation, loss_);
    if (slot_name_.empty()) {
      throw Error(ErrorKind::Io, message, {}, "with --checkpoint, a slot outlasts its connection");
    }
    if (transactions_.reached() == 0 && !subscription.request.position) {
      throw Error(ErrorKind::Io, message, {}, "start the job again, and it takes a new snapshot");
    }
    throw Error(ErrorKind::Checkpoint, message, {}, "remove the checkpoint to start again");
  }
}

void Follower::load() {
  check_can_reload();
  transactions_.start_over();
  note_service(true);
  set_trouble("a slot is made only once the transactions that are open have ended");
  made_at_ = UINT64_MAX;
  const Slot::Start start = slot_->create();
  made_at_ = start.lsn;
  set_trouble({});
  if (!slot_name_.empty()) {
    warnings_.add(fmt::format(
        "made a slot for {}, which keeps the server's log also while the job is down; when the job "
        "is retired: SELECT pg_drop_replication_slot('{}');",
        settings_.relation, slot_name_));
  }
  copy_tables(start.snapshot);
  loss_.clear();
  is_touched_.assign(is_touched_.size(), true);
  transactions_.pass(start.lsn);
  transactions_.set_behind(false);
  transactions_.post(0, {.kind = EventKind::Heartbeat});
}

/// Some streams go on from the slot, so the others take their snapshot from one of their own. It is
/// of a later point, and they skip the changes up to there.
void Follower::load_newcomers() {
  set_trouble("a snapshot is taken only once the transactions that are open have ended");
  Slot passing(settings_, "", tender());
  const Slot::Start start = passing.create();
  set_trouble({});
  copy_tables(start.snapshot);
  is_touched_.assign(is_touched_.size(), true);
  transactions_.place_newcomers(start.lsn);
  transactions_.post(0, {.kind = EventKind::Heartbeat});
}

/// Those of the streams that have no place.
void Follower::copy_tables(const std::string& snapshot) {
  Connection connection(settings_, tender());
  begin_reading(connection, snapshot);
  // A policy that was made since the start is then an error, and hides no row.
  connection.run("SET LOCAL row_security = off");
  // Build sides come first, since the gate holds driving rows until they have loaded.
  std::deque<std::pair<size_t, Copy>> copies;
  for (size_t stream = 0; stream < is_touched_.size(); ++stream) {
    const Subscription& subscription = reader(stream).subscription();
    if (lacks_place(stream) && (!subscription.request.skip_history || is_touched_[stream])) {
      Copy copy(connection, subscription.settings, subscription.request);
      subscription.gives_output() ? copies.emplace_back(stream, std::move(copy))
                                  : copies.emplace_front(stream, std::move(copy));
    }
  }
  check_stamps(connection);
  if (is_snapshot_outrun(connection)) {
    throw ServerError("a table was truncated or rewritten just after the snapshot");
  }
  announce_reload();
  for (auto& [stream, copy] : copies) {
    copy.start(reader(stream).subscription().filter);
    while (!copy.is_done()) {
      if (std::optional<Event> event = copy.poll()) {
        post_history(stream, std::move(*event));
      } else if (!copy.is_done()) {
        connection.wait();
      }
    }
    post_history(stream, {.kind = EventKind::HistoryEnd});
  }
}

/// Driving rows meet neither the emptied sides nor half of their new rows.
void Follower::announce_reload() {
  for (size_t stream = 0; stream < is_touched_.size(); ++stream) {
    if (is_touched_[stream] && lacks_place(stream)) {
      warnings_.add(fmt::format("{} is loaded anew: {}",
                                reader(stream).subscription().settings.relation, loss_));
      transactions_.set_behind(true);
      transactions_.post(stream, {.kind = EventKind::Truncate});
    }
  }
}

void Follower::post_history(size_t stream, Event event) {
  is_touched_[stream] = true;
  transactions_.post(stream, std::move(event));
}

void Follower::follow() {
  while (true) {
    tend();
    const std::optional<Slot::News> news = slot_->receive();
    note_service(news.has_value());
    if (news && news->message.empty()) {
      hear(news->lsn);
    } else if (news) {
      transactions_.take(news->message);
    }
    if (transactions_.is_between()) {
      tend_look();
    }
    if (clock_.now() >= next_report_) {
      report();
    }
    if (clock_.now() >= next_beat_) {
      beat();
    }
    if (!news) {
      sleep(next_report_, slot_->socket());
    }
  }
}

/// While something is owed, `report` asks for an answer, so a quiet database gives one too.
void Follower::note_service(bool is_served) {
  const bool was_owed = std::exchange(is_owed_, !is_served);
  if (is_served && !was_owed) {
    return;
  }
  for (const std::shared_ptr<Vitals>& vitals : vitals_) {
    is_served ? vitals->note_served() : vitals->note_owed();
  }
}

void Follower::hear(Lsn lsn) {
  transactions_.pass(lsn);
  const bool is_further = std::exchange(heard_, lsn) != lsn;
  if (look_ && is_further) {
    look_->last_progress = clock_.now();
  } else if (look_ && look_->lsn % kLogPageBytes == 0 &&
             clock_.now() - look_->last_progress >= kReportGap) {
    // A log that is flushed by the page ends within a record, which the server cannot read yet.
    look_->lsn = 0;
  }
}

void Follower::tend_look() {
  const uint64_t number = mailbox_.last_look();
  if (!look_ && (number > answered_ || transactions_.is_behind())) {
    ask([&](Connection& connection) {
      look_ = Look{number, parse_lsn(connection.run(kEndOfLog).text(0)), clock_.now()};
    });
    if (look_ && transactions_.reached() < look_->lsn) {
      report();
    }
  }
  if (look_ && transactions_.reached() >= look_->lsn) {
    answered_ = std::exchange(look_, std::nullopt)->number;
    transactions_.set_behind(false);
    transactions_.post(0, {.kind = EventKind::Heartbeat}, answered_);
    // Its bell may have been cleared while this look was open.
    mailbox_.bell().raise();
  }
}

void Follower::report() {
  next_report_ = clock_.now() + kReportGap;
  if (slot_) {
    slot_->report(slot_name_.empty() ? transactions_.reached() : mailbox_.saved_lsn(),
                  look_.has_value() || (!vitals_.empty() && is_owed_));
  }
}

void Follower::beat() {
  next_beat_ = clock_.now() + kSecond;
  ask([this](Connection& connection) { check_stamps(connection); });
  // The log of other tables is let go only by a checkpoint, and only rows bring one about.
  if (!slot_name_.empty() && transactions_.is_between() && transactions_.has_passed_in_silence()) {
    transactions_.post(0, {.kind = EventKind::Rows});
  }
}

void Follower::check_stamps(Connection& connection) const {
  for (const ChangeReader& each : transactions_.readers()) {
    const Subscription& subscription = each.subscription();
    if (!is_covered(subscription.stamp, stamp_of(connection, subscription))) {
      throw Error(
          ErrorKind::Input,
          fmt::format("{} or a column that is read was dropped, renamed or replaced, or the "
                      "publication has stopped sending it, so {} would miss changes",
                      subscription.shape.label, subscription.settings.relation));
    }
  }
}

void Follower::ask(const std::function<void(Connection&)>& question) {
  if (clock_.now() < next_question_) {
    return;
  }
  try {
    question(questions_ ? *questions_ : questions_.emplace(settings_, tender()));
    set_trouble({});
  } catch (const ServerError& error) {
    if (!error.is_passing()) {
      throw;
    }
    questions_.reset();
    next_question_ = clock_.now() + kReportGap;
    set_trouble(error.message());
  }
}

void Follower::await_room() {
  for (tend(); !mailbox_.has_room(); sleep(next_report_)) {
    if (clock_.now() >= next_report_) {
      report();
    }
  }
}

void Follower::sleep(int64_t until, int socket) {
  const std::array descriptors = {mailbox_.bell().descriptor(), socket};
  clock_.sleep(descriptors, until);
  mailbox_.bell().clear();
  tend();
}

void Follower::tend() {
  if (is_stopped_) {
    throw runtime::Cancelled{};
  }
  if (!trouble_.empty() && clock_.now() >= next_word_) {
    next_word_ = clock_.now() + kWordGap;
    warnings_.add(fmt::format("{} is waiting: {}", settings_.relation, trouble_));
  }
}

Tend Follower::tender() {
  return [this] { tend(); };
}

void Follower::set_trouble(std::string trouble) {
  if (trouble == trouble_) {
    return;
  }
  if (trouble_.empty()) {
    next_word_ = clock_.now() + kSecond;
  }
  trouble_ = trouble;
  mailbox_.set_hindrance(std::move(trouble));
}

}  // namespace tenon::io::postgres
