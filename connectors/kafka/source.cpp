#include "connectors/kafka/source.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <fmt/format.h>

#include "common/text/calendar.h"
#include "connectors/formats/messages/snapshot_wait.h"
#include "connectors/kafka/consumer.h"
#include "connectors/kafka/lag_probe.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

using runtime::Event;
using runtime::EventKind;

constexpr int kCatchUpMilliseconds = 50;
constexpr int64_t kFirstWordAfter = runtime::kSecond;
/// After the last message of a snapshot, those for other partitions may still be on their way.
constexpr int64_t kSettling = runtime::kSecond;
constexpr int64_t kWordGap = 30 * runtime::kSecond;

/// One batch of messages, and where the source stood before it.
struct Fetched {
  Position before;
  Messages messages;
};

class MessageOrigin final : public runtime::Origin {
 public:
  MessageOrigin(std::shared_ptr<const Fetched> fetched, std::vector<uint32_t> message_of_row)
      : fetched_(std::move(fetched)), message_of_row_(std::move(message_of_row)) {}

  runtime::Place place_of(size_t row) const override {
    const Message message = fetched_->messages[message_of_row_.at(row)];
    return {.source = fetched_->before.topic,
            .position = fmt::format("partition {} offset {}", message.partition, message.offset),
            .raw = std::string(message.value.value_or(""))};
  }

  std::string position_before(size_t row) const override {
    const size_t count =
        row < message_of_row_.size() ? message_of_row_[row] : message_of_row_.back() + 1;
    Position position = fetched_->before;
    for (size_t index = 0; index < count; ++index) {
      const Message message = fetched_->messages[index];
      position.marks[message.partition].next = message.offset + 1;
    }
    return position.encode();
  }

 private:
  std::shared_ptr<const Fetched> fetched_;
  std::vector<uint32_t> message_of_row_;
};

class TopicSource final : public runtime::Source {
 public:
  TopicSource(const Endpoint& endpoint, const std::string& group, const ReadRequest& request,
              std::unique_ptr<MessageDecoder> decoder)
      : request_(request),
        account_(reading_account(request.host, endpoint.owner)),
        decoder_(std::move(decoder)),
        probe_(LagProbe::start(endpoint, request)),
        consumer_(std::in_place, endpoint, group, request, *decoder_, account_),
        snapshot_(*decoder_, request, consumer_->subject()) {
    show_progress({});
    if (consumer_->reloads()) {
      ready_.push_back({.kind = EventKind::Truncate});
    }
    const std::optional<size_t> column = request.watermark_column;
    if (column && *column < request.wanted.size() && !request.wanted[*column]) {
      request_.watermark_column.reset();
    }
  }

  std::optional<Event> poll() override {
    if (phase_ == Phase::Unopened) {
      phase_ = request_.skip_history ? Phase::Live : Phase::History;
      return Event{.kind = request_.skip_history ? EventKind::Heartbeat : EventKind::HistoryStart};
    }
    if (ready_.empty() && consumer_ && !unread_) {
      read_on();
    }
    if (ready_.empty()) {
      return std::nullopt;
    }
    Event event = std::move(ready_.front());
    ready_.pop_front();
    return event;
  }

  int wake_descriptor() const override { return consumer_ ? consumer_->wake_descriptor() : -1; }
  bool sets_own_watermark() const override { return request_.watermark_column.has_value(); }

  std::optional<std::string> position() const override {
    if (!ready_.empty() && ready_.front().origin) {
      return ready_.front().origin->position_before(0);
    }
    if (!ready_.empty() && ready_.front().kind == EventKind::Truncate) {
      return request_.position;
    }
    if (unread_) {
      return unread_->before.encode();
    }
    return (consumer_ ? consumer_->position() : last_position_).encode();
  }

  void commit(std::string_view position) override {
    if (const std::optional<Position> decoded = Position::decode(position); decoded && consumer_) {
      consumer_->commit(*decoded);
      if (probe_) {
        probe_->note_saved(decoded->marks);
      }
    }
  }

  std::optional<double> progress() const override {
    return consumer_ ? consumer_->partitions().progress() : 1;
  }

  bool may_lag() const override { return request_.role == Role::Build; }
  void look() override { consumer_->watch().look(); }

  bool has_caught_up() const override {
    const auto& ends = consumer_->watch().looked_ends();
    return ends && ready_.empty() && !unread_ && consumer_->partitions().has_reached(*ends);
  }

  std::string hindrance() const override {
    if (phase_ == Phase::History) {
      return snapshot_.describe();
    }
    return consumer_ && !consumer_->watch().looked_ends() ? "its brokers do not answer" : "";
  }

 private:
  enum class Phase { Unopened, History, Live };

  /// The place before the oldest batch of which some event is still kept; or null.
  const Position* unjoined() {
    std::erase_if(given_, [](const auto& batch) { return batch.expired(); });
    return given_.empty() ? nullptr : &given_.front().lock()->before;
  }

  void read_on() {
    const AccountScope scope(account_);
    const int64_t now = steady_now();
    consumer_->tend(unjoined(), now);
    // A restored gate is open, so only an event that is always ready keeps driving rows from
    // passing the changes that were made while the job was down.
    const bool catches_up =
        phase_ == Phase::History && request_.position && request_.role == Role::Build;
    const auto fetched = std::make_shared<Fetched>(consumer_->position());
    bool heard = false;
    try {
      heard = consumer_->fetch(fetched->messages, catches_up ? kCatchUpMilliseconds : 0);
      for (Change& change : decoder_->decode(fetched->messages)) {
        add(std::move(change), fetched);
      }
    } catch (const StoppedWaiting&) {
      unread_ = fetched;
      return;
    }
    given_.push_back(fetched);
    show_progress(fetched->messages);
    move_watermark(now);
    if (phase_ == Phase::History) {
      watch_history(now);
    }
    if (ready_.empty() && (heard || catches_up)) {
      ready_.push_back({.kind = EventKind::Heartbeat});
    }
  }

  void show_progress(const Messages& messages) {
    if (probe_) {
      probe_->note_fetch(messages, consumer_->partitions().marks());
    }
  }

  void add(Change change, const std::shared_ptr<const Fetched>& fetched) {
    Event& event = change.event;
    if (event.kind == EventKind::Truncate && consumer_->watch().facts().partitions > 1) {
      question_truncation(event, fetched->messages[change.messages[0]]);
    }
    if (event.kind == EventKind::Rows && request_.watermark_column) {
      note_times(change, fetched->messages);
    }
    event.origin = std::make_shared<MessageOrigin>(fetched, std::move(change.messages));
    ready_.push_back(std::move(event));
  }

  int64_t ticks() const { return ticks_of(request_.columns[*request_.watermark_column].type); }

  void note_times(Change& change, const Messages& messages) {
    Partitions& partitions = consumer_->partitions();
    const Column& times = change.event.batch.columns[*request_.watermark_column];
    // The watermark will not do, since one sparse partition holds it back.
    std::optional<int64_t> reached = std::max(time_, partitions.highest_time());
    for (size_t row = 0; row < change.event.batch.rows; ++row) {
      if (times.is_null(row)) {
        continue;
      }
      const Message message = messages[change.messages[row]];
      const auto time = times.at<int64_t>(row);
      if (request_.max_time_jump && reached &&
          Int128{time} - *reached >
              (Int128{*request_.max_time_jump} - request_.watermark_delay) * ticks()) {
        change.event.early_rows.push_back(row);
      } else {
        partitions.saw_time(message.partition, message.offset, time);
        reached = std::max(reached.value_or(time), time);
      }
    }
  }

  /// Live, the order among partitions is a matter of moments; in a history without ranks, of days.
  void question_truncation(Event& event, const Message& message) const {
    if (message.offset < consumer_->partitions().history_end(message.partition)) {
      if (request_.is_stored() && decoder_->rank_of(message)) {
        return;
      }
      event.kind = EventKind::Malformed;
      event.fault =
          "a truncation in the history of several partitions cannot be ordered among the other "
          "partitions' rows; give such a table a topic of one partition";
    } else {
      request_.host.warn(
          fmt::format("{} was truncated, but has several partitions: rows written to the others at "
                      "about that time may fall on the wrong side of it",
                      consumer_->subject()));
    }
  }

  void move_watermark(int64_t now) {
    const std::optional<int64_t> time =
        request_.watermark_column ? consumer_->partitions().least_time(now, request_.idle_timeout)
                                  : std::nullopt;
    if (time > time_) {
      time_ = time;
      const Int128 watermark =
          std::max<Int128>(*time - (Int128{request_.watermark_delay} * ticks()), -INT64_MAX);
      Event event{.kind = EventKind::Watermark,
                  .watermark = floor_div(static_cast<int64_t>(watermark), ticks()),
                  .watermark_nanos = floor_mod(static_cast<int64_t>(watermark), ticks())};
      if (const auto place = consumer_->partitions().place_of_time(*time)) {
        event.cause =
            fmt::format("{}, partition {} offset {}", consumer_->watch().client().endpoint().topic,
                        place->first, place->second);
      }
      ready_.push_back(std::move(event));
    }
  }

  void watch_history(int64_t now) {
    if (!consumer_->partitions().history_is_read()) {
      speak_of_transactions(now);
      return;
    }
    if (awaits_snapshot(now)) {
      return;
    }
    phase_ = Phase::Live;
    ready_.push_back({.kind = EventKind::HistoryEnd});
    if (request_.role == Role::History) {
      ready_.push_back({.kind = EventKind::End});
      last_position_ = consumer_->position();
      consumer_.reset();
      probe_.reset();
    }
  }

  /// While it does, the history grows with the topic.
  bool awaits_snapshot(int64_t now) {
    Watch& watch = consumer_->watch();
    if (snapshot_.holds_history()) {
      settled_at_ = now + (watch.facts().partitions > 1 ? kSettling : 0);
      has_last_look_ = false;
    } else if (!settled_at_) {
      return false;
    } else if (now >= *settled_at_ && !std::exchange(has_last_look_, true)) {
      watch.look();
    }
    Partitions& partitions = consumer_->partitions();
    partitions.extend_history(watch.ends());
    if (!partitions.history_is_read()) {
      // Messages that have waited for this wake nobody.
      ready_.push_back({.kind = EventKind::Heartbeat});
      return true;
    }
    return !has_last_look_ || !watch.looked_ends();
  }

  void speak_of_transactions(int64_t now) {
    const auto open = consumer_->partitions().open_transactions();
    if (open.empty() || !next_word_) {
      next_word_ = now + kFirstWordAfter;
    } else if (now >= *next_word_) {
      next_word_ = now + kWordGap;
      for (const auto& [partition, offset] : open) {
        request_.host.warn(fmt::format(
            "{} has an open transaction at partition {} offset {}: waiting for it to end",
            consumer_->subject(), partition, offset));
      }
    }
  }

  ReadRequest request_;
  Account account_;
  std::unique_ptr<MessageDecoder> decoder_;
  /// It comes first, so that it is at work while the consumer waits for a broker. It may be null.
  std::unique_ptr<LagProbe> probe_;
  /// Closed early if only the history is wanted.
  std::optional<Consumer> consumer_;
  SnapshotWait snapshot_;
  /// If it has waited for a snapshot: when to look for the last time.
  std::optional<int64_t> settled_at_;
  bool has_last_look_ = false;
  std::deque<std::weak_ptr<const Fetched>> given_;
  /// The batch whose schemas had not come when the job was stopped. The next run begins with it.
  std::shared_ptr<const Fetched> unread_;
  Position last_position_;
  Phase phase_ = Phase::Unopened;
  /// The events of one batch: those with an origin, then signals.
  std::deque<Event> ready_;
  /// The time behind the last watermark.
  std::optional<int64_t> time_;
  std::optional<int64_t> next_word_;
};

}  // namespace

std::unique_ptr<runtime::Source> make_source(const Endpoint& endpoint, const std::string& group,
                                             const ReadRequest& request,
                                             std::unique_ptr<MessageDecoder> decoder) {
  return std::make_unique<TopicSource>(endpoint, group, request, std::move(decoder));
}

}  // namespace tenon::io::kafka
