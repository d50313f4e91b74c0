#include "connectors/kafka/producer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "connectors/portion.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

constexpr int kFlushLookMilliseconds = 100;
constexpr int kRoomMilliseconds = 2;
/// How long a job that was told to stop still waits for its brokers.
constexpr int64_t kGrace = 10 * runtime::kSecond;

Properties producer_properties(size_t queue_bytes, Properties properties) {
  properties.insert({
      {"acks", "all"},
      // A retry then neither repeats nor reorders a message.
      {"enable.idempotence", "true"},
      // A broker that is away is waited for, however long.
      {"message.timeout.ms", "0"},
      {"delivery.report.only.error", "true"},
      // The Java client's choice of partition for a key.
      {"partitioner", "murmur2_random"},
      {"queue.buffering.max.kbytes", std::to_string(queue_bytes >> 10)},
  });
  return properties;
}

std::string cure_of_refusal(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
      return "the topic's max.message.bytes bounds the whole batch that the row was in: set "
             "kafka.batch.size below it in the URL; for a larger row, raise both it and "
             "kafka.message.max.bytes";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return "a compacted topic takes no message without a key: give an output key=COLUMN";
    default:
      return {};
  }
}

class PlainChannel final : public Channel {
 public:
  PlainChannel(const Endpoint& endpoint, const Host& host)
      : queue_(reserve_queue(endpoint, writing_account(host))),
        producer_(endpoint, host, queue_.bytes()) {}

  Producer& producer() override { return producer_; }

 private:
  Reservation queue_;
  Producer producer_;
};

}  // namespace

Producer::Producer(const Endpoint& endpoint, const Host& host, size_t queue_bytes, Properties more)
    : client_(RD_KAFKA_PRODUCER, endpoint, producer_properties(queue_bytes, std::move(more)),
              host) {}

Producer::~Producer() {
  rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  while (client_.next_event(0)) {
  }
}

void Producer::send(std::span<rd_kafka_message_t> rest, const Stamps& stamps) {
  before_sending();
  while (true) {
    const int taken = stamps.produce(client_, rest);
    if (std::cmp_equal(taken, rest.size())) {
      return;
    }
    // Once the queue is full, all later messages are refused too, so their order is kept.
    for (const rd_kafka_message_t& message : rest) {
      if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR &&
          message.err != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        refused(message.err, client_.endpoint().topic, message.len);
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

void Producer::send(std::span<const rd_kafka_vu_t> fields, const Endpoint& to, size_t bytes) {
  before_sending();
  while (
      const OwnedError error{rd_kafka_produceva(client_.handle(), fields.data(), fields.size())}) {
    if (rd_kafka_error_code(error.get()) != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      refused(rd_kafka_error_code(error.get()), to.topic, bytes);
    }
    listen(kRoomMilliseconds);
    check_patience();
  }
}

void Producer::listen(int milliseconds) {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  while (const OwnedEvent event = client_.next_event(std::exchange(milliseconds, 0))) {
    try {
      client_.report(event.get());
    } catch (const Error& error) {
      fail(explain(rd_kafka_event_error(event.get()), error));
    }
    if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_DR) {
      continue;
    }
    while (const rd_kafka_message_t* message = rd_kafka_event_message_next(event.get())) {
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        refused(message->err, rd_kafka_topic_name(message->rkt), message->len);
      }
    }
  }
}

void Producer::sync() {
  while (rd_kafka_flush(client_.handle(), kFlushLookMilliseconds) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    listen(0);
    check_patience();
  }
  listen(0);
}

std::exception_ptr Producer::explain(rd_kafka_resp_err_t /*code*/, const Error& plain) {
  return std::make_exception_ptr(plain);
}

void Producer::check_patience() {
  client_.recall_brokers();
  if (!client_.host().wants_stop()) {
    return;
  }
  give_up_at_ = std::min(give_up_at_, steady_now() + kGrace);
  if (steady_now() >= give_up_at_) {
    fail(std::make_exception_ptr(
        Error(ErrorKind::Io,
              fmt::format("stopped before {} had acknowledged every row", client_.subject()))));
  }
}

void Producer::refused(rd_kafka_resp_err_t code, std::string_view topic, size_t bytes) {
  const std::string subject =
      topic == client_.endpoint().topic ? client_.subject() : fmt::format("topic \"{}\"", topic);
  const std::string right = client_.missing_right(code, topic);
  fail(explain(code, Error(ErrorKind::Io,
                           fmt::format("{} refused a row of {} bytes: {}", subject, bytes,
                                       rd_kafka_err2str(code)),
                           {}, right.empty() ? cure_of_refusal(code) : right)));
}

void Producer::fail(std::exception_ptr failure) {
  failure_ = std::move(failure);
  std::rethrow_exception(failure_);
}

std::shared_ptr<Channel> open_channel(const Endpoint& endpoint, const Host& host) {
  return std::make_shared<PlainChannel>(endpoint, host);
}

}  // namespace tenon::io::kafka
