#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/text/convert.h"
#include "connectors/formats/lines/json_rows.h"
#include "connectors/formats/lines/line_formatter.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/stamps.h"
#include "connectors/kafka/topic_facts.h"
#include "connectors/portion.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

constexpr size_t kRowsAtOnce = 2048;
constexpr size_t kTextCopies = 4;
constexpr int kFlushLookMilliseconds = 100;
constexpr int kRoomMilliseconds = 2;
/// How long a job that was told to stop still waits for its brokers.
constexpr int64_t kGrace = 10 * runtime::kSecond;

Properties producer_properties(size_t queue_bytes) {
  return {
      {"acks", "all"},
      // A retry then neither repeats nor reorders a message.
      {"enable.idempotence", "true"},
      // A broker that is away is waited for, however long.
      {"message.timeout.ms", "0"},
      {"delivery.report.only.error", "true"},
      // The Java client's choice of partition for a key.
      {"partitioner", "murmur2_random"},
      {"queue.buffering.max.kbytes", std::to_string(queue_bytes >> 10)},
  };
}

class TopicSink final : public Sink {
 public:
  TopicSink(const SinkSettings& settings, const WriteRequest& request)
      : columns_(request.columns),
        key_(find_output_column(columns_, "key", settings.key_column)),
        stamps_(columns_, settings),
        formatter_(columns_, {.is_json = true}),
        rows_at_once_(std::min(kRowsAtOnce, request.host.thresholds.batch_rows)),
        text_size_{writing_account(request.host), request.host.thresholds.batch_bytes, kTextCopies},
        queue_(reserve_queue(settings.endpoint, text_size_.account)),
        client_(RD_KAFKA_PRODUCER, settings.endpoint, producer_properties(queue_.bytes()),
                request.host) {
    describe_topic(client_, Absence::Refused);
  }

  TopicSink(const TopicSink&) = delete;
  TopicSink& operator=(const TopicSink&) = delete;

  ~TopicSink() override {
    rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    while (client_.next_event(0)) {
    }
  }

  void write(const Batch& batch) override {
    const AccountScope scope(text_size_.account);
    for (size_t begin = 0; begin < batch.rows;) {
      const size_t count = formatter_.rows_in(text_size_.bytes(), batch, begin, rows_at_once_);
      prepare(batch.slice(begin, count));
      stamps_.take_rows(batch.slice(begin, count));
      send(messages_);
      begin += count;
    }
    listen(0);
  }

  /// librdkafka sends within `linger.ms` by itself.
  void flush() override { listen(0); }

  uint64_t sync() override {
    while (rd_kafka_flush(client_.handle(), kFlushLookMilliseconds) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      listen(0);
      check_patience();
    }
    listen(0);
    return 0;
  }

  bool can_resume() const override { return false; }
  void finish() override { sync(); }

 private:
  void prepare(const Batch& batch) {
    text_.size = 0;
    formatter_.append(batch, text_);
    messages_.assign(batch.rows, {});
    // JSON has no line feed but the one that ends a row.
    size_t begin = 0;
    for (rd_kafka_message_t& message : messages_) {
      message.payload = text_.memory.data() + begin;
      message.len = text_.view().find('\n', begin) - begin;
      begin += message.len + 1;
    }
    if (!key_) {
      return;
    }
    const Type& type = columns_[*key_].type;
    keys_.resize(batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      if (const std::optional<Datum> key = batch.columns[*key_].datum_at(row)) {
        keys_[row] = type.id == TypeId::Blob ? std::string(key->bytes()) : format_value(type, *key);
        messages_[row].key = keys_[row].data();
        messages_[row].key_len = keys_[row].size();
      }
    }
  }

  void send(std::span<rd_kafka_message_t> rest) {
    while (true) {
      const int taken = stamps_.produce(client_, rest);
      if (std::cmp_equal(taken, rest.size())) {
        return;
      }
      // Once the queue is full, all later messages are refused too, so their order is kept.
      for (const rd_kafka_message_t& message : rest) {
        if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR &&
            message.err != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
          fail(message);
        }
      }
      rest = rest.subspan(taken);
      for (rd_kafka_message_t& message : rest) {
        message.err = RD_KAFKA_RESP_ERR_NO_ERROR;
      }
      listen(kRoomMilliseconds);
      check_patience();
    }
  }

  /// Throws if a message was refused, now or ever: no later `sync` may say that all is safe.
  void listen(int milliseconds) {
    if (failure_) {
      throw Error(*failure_);
    }
    while (const OwnedEvent event = client_.next_event(std::exchange(milliseconds, 0))) {
      try {
        client_.report(event.get());
      } catch (const Error& error) {
        fail(error.message());
      }
      if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_DR) {
        continue;
      }
      while (const rd_kafka_message_t* message = rd_kafka_event_message_next(event.get())) {
        if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
          fail(*message);
        }
      }
    }
  }

  void check_patience() {
    client_.recall_brokers();
    if (!client_.host().wants_stop()) {
      return;
    }
    give_up_at_ = std::min(give_up_at_, steady_now() + kGrace);
    if (steady_now() >= give_up_at_) {
      fail(fmt::format("stopped before {} had acknowledged every row", client_.subject()));
    }
  }

  [[noreturn]] void fail(const rd_kafka_message_t& message) {
    fail(fmt::format("{} refused a row of {} bytes: {}", client_.subject(), message.len,
                     rd_kafka_err2str(message.err)));
  }

  [[noreturn]] void fail(std::string words) {
    failure_ = Error(ErrorKind::Io, std::move(words));
    throw Error(*failure_);
  }

  Schema columns_;
  std::optional<size_t> key_;
  Stamps stamps_;
  LineFormatter formatter_;
  size_t rows_at_once_;
  Portion text_size_;
  Reservation queue_;
  Client client_;
  TextBuffer text_;
  std::vector<std::string> keys_;
  std::vector<rd_kafka_message_t> messages_;
  std::optional<Error> failure_;
  int64_t give_up_at_ = INT64_MAX;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const WriteRequest& request) {
  const SinkSettings settings = parse_sink_url(request.path);
  if (!request.format.empty() && request.format != "ndjson") {
    throw Error(ErrorKind::Usage,
                fmt::format("a topic takes JSON messages, not --format {}", request.format));
  }
  return std::make_unique<TopicSink>(settings, request);
}

}  // namespace tenon::io::kafka
