#include "connectors/kafka/consumer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/limits.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

constexpr size_t kBatchEvents = 4096;
/// The messages, and the rows and changes that they become.
constexpr size_t kBatchCopies = 4;
constexpr int64_t kLookGap = 5 * runtime::kSecond;

Properties consumer_properties(const std::string& group, size_t queue_bytes) {
  Properties properties = {
      {"isolation.level", "read_committed"},
      {"enable.partition.eof", "true"},
      {"auto.offset.reset", "error"},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      {"check.crcs", "true"},
      // The end of a partition shows only after a fetch has waited this long in vain.
      {"fetch.wait.max.ms", "100"},
      // By default a full queue stops fetching for a second, in which it drains many times over.
      {"fetch.queue.backoff.ms", "10"},
      {"queued.max.messages.kbytes", std::to_string(queue_bytes >> 10)},
  };
  if (!group.empty()) {
    // A wait for an ASOF watermark or for the output is no sign of death. This is the most allowed.
    properties.insert({{"group.id", group}, {"max.poll.interval.ms", "86400000"}});
  }
  return properties;
}

std::optional<std::string_view> bytes_at(const void* data, size_t size) {
  if (data == nullptr) {
    return std::nullopt;
  }
  return std::string_view(static_cast<const char*>(data), size);
}

bool are_different_topics(const std::string& id, const std::string& other) {
  const auto is_known = [](const std::string& text) {
    return text.find_first_not_of('0') != std::string::npos;
  };
  return is_known(id) && is_known(other) && id != other;
}

}  // namespace

Consumer::Consumer(const Endpoint& endpoint, const std::string& group, const ReadRequest& request,
                   const Account& account)
    : batch_events_(std::min(kBatchEvents, request.host.thresholds.scan_rows)),
      batch_{account, request.host.thresholds.chunk_bytes, kBatchCopies},
      queue_(reserve_queue(endpoint, account)),
      client_(RD_KAFKA_CONSUMER, endpoint, consumer_properties(group, queue_.bytes()),
              request.host),
      facts_(describe_topic(client_)),
      history_only_(request.role == Role::History) {
  const Topic topic{client_, facts_, partitions_};
  const std::optional<Position> resumed = resumed_position(request);
  assignment_ = group.empty() ? assign_all(topic, resumed, request.skip_history)
                              : assign_by_group(topic, request.skip_history);
  wake_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  const uint64_t one = 1;
  rd_kafka_queue_io_event_enable(client_.queue(), wake_, &one, sizeof one);
  next_look_ = steady_now() + kLookGap;
}

Consumer::~Consumer() {
  rd_kafka_queue_io_event_enable(client_.queue(), -1, nullptr, 0);
  if (wake_ >= 0) {
    close(wake_);
  }
  assignment_->leave(std::move(rebalance_));
}

std::optional<Position> Consumer::resumed_position(const ReadRequest& request) const {
  if (!request.position) {
    return std::nullopt;
  }
  std::optional<Position> position = Position::decode(*request.position);
  const char* hint = "remove the checkpoint to start again";
  if (!position || position->topic != client_.endpoint().topic) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("cannot resume: the checkpoint was not taken on {}", client_.subject()),
                {}, hint);
  }
  if (are_different_topics(position->topic_id, facts_.id)) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("cannot resume: {} was made anew since the checkpoint, so its offsets "
                            "no longer exist",
                            client_.subject()),
                {}, hint);
  }
  return position;
}

void Consumer::tend(int64_t now) {
  if (!std::exchange(has_started_, true)) {
    assignment_->start();
  }
  assignment_->tend(std::move(rebalance_), now);
  if (now >= next_look_) {
    next_look_ = INT64_MAX;
    ask_for_description(client_, client_.queue());
  }
}

bool Consumer::fetch(Messages& messages, int milliseconds) {
  eventfd_t ignored = 0;
  eventfd_read(wake_, &ignored);
  const int64_t now = steady_now();
  const size_t most_bytes = batch_.bytes();
  for (size_t count = 0; count < batch_events_ && messages.bytes() < most_bytes && !rebalance_;
       ++count) {
    OwnedEvent event = client_.next_event(count == 0 ? milliseconds : 0);
    switch (rd_kafka_event_type(event.get())) {
      case RD_KAFKA_EVENT_NONE:
        return count > 0;
      case RD_KAFKA_EVENT_FETCH:
        take_message(*rd_kafka_event_message_next(event.get()), now, messages);
        break;
      case RD_KAFKA_EVENT_REBALANCE:
        rebalance_ = std::move(event);
        break;
      case RD_KAFKA_EVENT_DESCRIBETOPICS_RESULT:
        take_description(event.get());
        break;
      case RD_KAFKA_EVENT_ERROR:
        take_error(event.get());
        break;
      default:
        break;
    }
  }
  return true;
}

void Consumer::take_message(const rd_kafka_message_t& message, int64_t now, Messages& messages) {
  if (message.len + message.key_len > limits::kRecordBytes) {
    throw Error(ErrorKind::Limit,
                fmt::format("{}, partition {} offset {}: a message is longer than {} MiB",
                            client_.subject(), message.partition, message.offset,
                            limits::kRecordBytes >> 20));
  }
  if (!partitions_.contains(message.partition)) {
    return;
  }
  if (history_only_ && message.offset >= partitions_.history_end(message.partition)) {
    take_end(message.partition, message.offset);
    return;
  }
  partitions_.saw_message(message.partition, message.offset, now);
  messages.add({.key = bytes_at(message.key, message.key_len),
                .value = bytes_at(message.payload, message.len),
                .partition = message.partition,
                .offset = message.offset});
}

void Consumer::take_end(int32_t partition, int64_t offset) {
  if (partitions_.contains(partition)) {
    const int64_t last = history_only_ ? partitions_.history_end(partition) : INT64_MAX;
    partitions_.saw_end(partition, std::min(offset, last));
  }
}

void Consumer::take_error(rd_kafka_event_t* event) {
  const rd_kafka_resp_err_t code = rd_kafka_event_error(event);
  const std::unique_ptr<rd_kafka_topic_partition_t, Destroy<rd_kafka_topic_partition_destroy>>
      place(rd_kafka_event_topic_partition(event));
  if (place && code == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    take_end(place->partition, place->offset);
  } else if (place && code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    throw Error(ErrorKind::Input,
                fmt::format("offset {} of partition {} of {} no longer exists: {}", place->offset,
                            place->partition, client_.subject(),
                            client_.endpoint().without_secrets(rd_kafka_event_error_string(event))),
                {},
                "messages were deleted before they were read; to go on without them, reset the "
                "group's offsets, or else remove the checkpoint");
  } else {
    client_.report(event);
  }
}

void Consumer::take_description(rd_kafka_event_t* event) {
  next_look_ = steady_now() + kLookGap;
  const std::optional<TopicFacts> facts = read_description(client_, event);
  if (!facts) {
    return;
  }
  if (are_different_topics(facts->id, facts_.id)) {
    throw Error(ErrorKind::Io,
                fmt::format("{} was deleted and made anew while it was read", client_.subject()));
  }
  facts_.partitions = facts->partitions;
  assignment_->grow_to(facts_.partitions);
}

}  // namespace tenon::io::kafka
