#include "connectors/kafka/consumer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/limits.h"
#include "connectors/kafka/message_view.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

constexpr size_t kBatchEvents = 4096;
/// The messages, and the rows and changes that they become.
constexpr size_t kBatchCopies = 4;
/// A partition is checked at most once a second, and only while the job asks for messages.
constexpr int kChecksUntilStalled = 20;
constexpr size_t kLeastQueueBytes = size_t{256} << 10;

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

Absence absence_for(const MessageDecoder& decoder) {
  // Debezium makes a table's topic when it has the first row for it.
  const std::optional<Snapshot> snapshot = decoder.snapshot();
  return snapshot && snapshot->is_awaited == true ? Absence::Awaited : Absence::Refused;
}

}  // namespace

Consumer::Consumer(const Endpoint& endpoint, std::string group, const ReadRequest& request,
                   MessageDecoder& decoder, const Account& account)
    : group_(std::move(group)),
      role_(request.role),
      is_merged_(request.is_stored()),
      decoder_(decoder),
      reads_former_keys_(decoder.reads_former_keys()),
      batch_events_(std::min(kBatchEvents, request.host.thresholds.scan_rows)),
      batch_{account, request.host.thresholds.chunk_bytes, kBatchCopies},
      queue_(reserve_queue(endpoint, account)),
      watch_(endpoint, request.host, absence_for(decoder), wake_.bell()) {
  if (group_.empty()) {
    start_ = find_start(watch_, request, partitions_);
  } else {
    start_in_group(request);
  }
  if (start_.resumed) {
    complete_at_ = start_.resumed->complete_at;
  }
  connect();
}

Consumer::~Consumer() {
  disconnect();
}

void Consumer::start_in_group(const ReadRequest& request) {
  if (request.commons != nullptr && request.commons->contains(GroupLink::kKey)) {
    link_ = std::static_pointer_cast<GroupLink>(request.commons->at(GroupLink::kKey));
  }
  Client& client = watch_.client();
  const size_t count = watch_.facts().partitions;
  const std::optional<int64_t> time = client.endpoint().first_time;
  if (const std::optional<Position> resumed = resumed_position(watch_, request)) {
    first_marks_ = resumed->marks;
  } else if (request.skip_history || time) {
    for (const int64_t end :
         time ? offsets_at_time(client, count, *time) : list_offsets(client, count, Edge::Stable)) {
      first_marks_.emplace(static_cast<int32_t>(first_marks_.size()), Position::Mark{.next = end});
    }
  }
}

void Consumer::connect() {
  const size_t queues = is_merged_ ? watch_.facts().partitions : 1;
  const size_t queue_bytes = std::max(queue_.bytes() / queues, kLeastQueueBytes);
  client_.emplace(RD_KAFKA_CONSUMER, watch_.client().endpoint(),
                  consumer_properties(group_, queue_bytes), watch_.client().host());
  client_->leave_warnings_to_another();
  wake_on_events(client_->queue(), wake_.bell());
  if (is_merged_) {
    merge_.emplace(*client_, partitions_, decoder_, role_ == Role::History, wake_.bell());
  }
  assignment_ = group_.empty() ? assign_all(*client_, partitions_, merge_ ? &*merge_ : nullptr)
                               : assign_by_group(*client_, partitions_, first_marks_, link_.get());
  has_started_ = false;
}

void Consumer::disconnect() {
  if (assignment_) {
    std::exchange(assignment_, nullptr)->leave(std::move(rebalance_));
  }
  merge_.reset();
  client_.reset();
}

Position Consumer::position() const {
  Position::Marks marks = partitions_.marks();
  // A checkpoint may be taken before the group has any offset.
  marks.insert(first_marks_.begin(), first_marks_.end());
  return {watch_.client().endpoint().topic, watch_.facts().id, std::move(marks), complete_at_};
}

void Consumer::tend(const Position* unjoined, int64_t now) {
  if (start_.failure) {
    throw Error(*start_.failure);
  }
  wake_.clear();
  const bool has_new_ends = watch_.tend(now);
  if (has_new_ends && has_started_) {
    assignment_->grow_to(watch_.facts().partitions);
    take_ends(unjoined, now);
  }
  if (!std::exchange(has_started_, true)) {
    assignment_->start();
  }
  assignment_->tend(std::move(rebalance_), unjoined, now);
}

void Consumer::take_ends(const Position* unjoined, int64_t now) {
  partitions_.note_ends(watch_.ends());
  if (!ran_dry_ || unjoined != nullptr || now < next_stall_check_) {
    return;
  }
  next_stall_check_ = now + runtime::kSecond;
  if (const std::optional<int32_t> stalled = partitions_.find_stalled(kChecksUntilStalled)) {
    client_->host().warn(fmt::format(
        "{} holds messages in partition {} that have not come for {} seconds: connecting anew",
        subject(), *stalled, kChecksUntilStalled));
    disconnect();
    connect();
  }
}

Merge::Next Consumer::next_event() {
  OwnedEvent event = client_->next_event(0);
  if (!event && merge_) {
    return merge_->next();
  }
  const bool is_message = rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_FETCH;
  const rd_kafka_message_t* message =
      is_message ? rd_kafka_event_message_next(event.get()) : nullptr;
  return {.event = std::move(event), .message = message};
}

bool Consumer::fetch(Messages& messages, int milliseconds) {
  const int64_t now = steady_now();
  const size_t most_bytes = assignment_->is_rebalancing() ? 0 : batch_.bytes();
  size_t count = 0;
  ran_dry_ = false;
  for (; count < batch_events_ && messages.bytes() < most_bytes && !rebalance_; ++count) {
    Merge::Next next = next_event();
    if (!next.event) {
      ran_dry_ = true;
      break;
    }
    if (next.message != nullptr) {
      take_message(next, now, messages);
    } else if (rd_kafka_event_type(next.event.get()) == RD_KAFKA_EVENT_REBALANCE) {
      rebalance_ = std::move(next.event);
    } else if (rd_kafka_event_type(next.event.get()) == RD_KAFKA_EVENT_ERROR) {
      take_error(next.event.get());
    }
  }
  if (role_ == Role::Build && partitions_.has_reached(watch_.ends())) {
    complete_at_ = std::max(complete_at_, watch_.ends_time());
  }
  if (count == 0 && milliseconds > 0) {
    wake_.wait(milliseconds);
  }
  return count > 0;
}

void Consumer::take_message(const Merge::Next& next, int64_t now, Messages& messages) {
  const rd_kafka_message_t& message = *next.message;
  if (message.len + message.key_len > limits::kRecordBytes) {
    throw Error(
        ErrorKind::Limit,
        fmt::format("{}, partition {} offset {}: a message is longer than {} MiB", subject(),
                    message.partition, message.offset, limits::kRecordBytes >> 20));
  }
  if (!partitions_.contains(message.partition)) {
    return;
  }
  partitions_.saw_message(message.partition, message.offset, now);
  if (!next.is_outdated) {
    messages.add(view_of(message, reads_former_keys_));
    if (decoder_.reads_headers()) {
      copy_headers(message, messages);
    }
  }
}

void Consumer::take_error(rd_kafka_event_t* event) {
  const rd_kafka_resp_err_t code = rd_kafka_event_error(event);
  const std::unique_ptr<rd_kafka_topic_partition_t, Destroy<rd_kafka_topic_partition_destroy>>
      place(rd_kafka_event_topic_partition(event));
  if (place && code == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    if (partitions_.contains(place->partition)) {
      partitions_.saw_end(place->partition, place->offset);
    }
  } else if (place && code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    throw Error(
        ErrorKind::Input,
        fmt::format("offset {} of partition {} of {} no longer exists: {}", place->offset,
                    place->partition, client_->subject(),
                    client_->endpoint().without_secrets(rd_kafka_event_error_string(event))),
        {},
        "messages were deleted before they were read; to go on without them, reset the "
        "group's offsets, or else remove the checkpoint");
  } else {
    client_->report(event);
  }
}

}  // namespace tenon::io::kafka
