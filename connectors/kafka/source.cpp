#include "connectors/kafka/source.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <fmt/format.h>

#include "connectors/kafka/consumer.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

using runtime::Event;
using runtime::EventKind;

constexpr int kCatchUpMilliseconds = 50;
constexpr int64_t kFirstWordAfter = runtime::kSecond;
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
        consumer_(std::in_place, endpoint, group, request, account_) {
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
    if (ready_.empty() && consumer_) {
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
    return (consumer_ ? consumer_->position() : last_position_).encode();
  }

  void commit(std::string_view position) override {
    if (const std::optional<Position> decoded = Position::decode(position); decoded && consumer_) {
      consumer_->commit(*decoded);
    }
  }

  std::optional<double> progress() const override {
    return consumer_ ? consumer_->partitions().progress() : 1;
  }

 private:
  enum class Phase { Unopened, History, Live };

  void read_on() {
    const AccountScope scope(account_);
    const int64_t now = steady_now();
    consumer_->tend(now);
    // A restored gate is open, so only an event that is always ready keeps driving rows from
    // passing the changes that were made while the job was down.
    const bool catches_up =
        phase_ == Phase::History && request_.position && request_.role == Role::Build;
    const auto fetched = std::make_shared<Fetched>(consumer_->position());
    const bool heard = consumer_->fetch(fetched->messages, catches_up ? kCatchUpMilliseconds : 0);
    for (Change& change : decoder_->decode(fetched->messages)) {
      add(std::move(change), fetched);
    }
    move_watermark(now);
    if (phase_ == Phase::History) {
      watch_history(now);
    }
    if (ready_.empty() && (heard || catches_up)) {
      ready_.push_back({.kind = EventKind::Heartbeat});
    }
  }

  void add(Change change, const std::shared_ptr<const Fetched>& fetched) {
    Event& event = change.event;
    if (event.kind == EventKind::Truncate && consumer_->partitions_of_topic() > 1) {
      question_truncation(event, fetched->messages[change.messages[0]]);
    }
    if (event.kind == EventKind::Rows && request_.watermark_column) {
      const Column& times = event.batch.columns[*request_.watermark_column];
      for (size_t row = 0; row < event.batch.rows; ++row) {
        if (!times.is_null(row)) {
          consumer_->partitions().saw_time(fetched->messages[change.messages[row]].partition,
                                           times.at<int64_t>(row));
        }
      }
    }
    event.origin = std::make_shared<MessageOrigin>(fetched, std::move(change.messages));
    ready_.push_back(std::move(event));
  }

  /// Partitions are read in no order. Live, that is a matter of moments; in history, of days.
  void question_truncation(Event& event, const Message& message) const {
    if (message.offset < consumer_->partitions().history_end(message.partition)) {
      event.kind = EventKind::Malformed;
      event.fault =
          "a truncation in the history of several partitions cannot be ordered among the other "
          "partitions' rows; give such a table a topic of one partition";
    } else {
      request_.host.warn(
          fmt::format("{} was truncated, but has several partitions: rows written to the others at "
                      "about that time may fall on the wrong side of it",
                      consumer_->client().subject()));
    }
  }

  void move_watermark(int64_t now) {
    const std::optional<int64_t> time =
        request_.watermark_column ? consumer_->partitions().least_time(now, request_.idle_timeout)
                                  : std::nullopt;
    if (time > time_) {
      time_ = time;
      const Int128 watermark =
          std::max<Int128>(Int128{*time} - request_.watermark_delay, -INT64_MAX);
      ready_.push_back(
          {.kind = EventKind::Watermark, .watermark = static_cast<int64_t>(watermark)});
    }
  }

  void watch_history(int64_t now) {
    if (!consumer_->partitions().history_is_read()) {
      speak_of_transactions(now);
      return;
    }
    phase_ = Phase::Live;
    ready_.push_back({.kind = EventKind::HistoryEnd});
    if (request_.role == Role::History) {
      ready_.push_back({.kind = EventKind::End});
      last_position_ = consumer_->position();
      consumer_.reset();
    }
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
            consumer_->client().subject(), partition, offset));
      }
    }
  }

  ReadRequest request_;
  Account account_;
  std::unique_ptr<MessageDecoder> decoder_;
  /// Closed early if only the history is wanted.
  std::optional<Consumer> consumer_;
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
