#include "connectors/kafka/merge.h"

#include <utility>

#include "connectors/kafka/message_view.h"

namespace tenon::io::kafka {
namespace {

constexpr size_t kMostRecentBytes = size_t{2} << 20;
/// What a remembered key takes beside its text.
constexpr size_t kEntryBytes = 112;

}  // namespace

Merge::Merge(const Client& client, Partitions& partitions, MessageDecoder& decoder,
             bool stops_at_history, int wake)
    : client_(client),
      partitions_(partitions),
      decoder_(decoder),
      stops_at_history_(stops_at_history),
      wake_(wake) {}

rd_kafka_queue_t* Merge::add_queue() {
  lanes_.push_back({.partition = static_cast<int32_t>(lanes_.size()),
                    .queue = OwnedQueue(rd_kafka_queue_new(client_.handle()))});
  wake_on_events(lanes_.back().queue.get(), wake_);
  return lanes_.back().queue.get();
}

Merge::Next Merge::next() {
  const auto is_before = [](const Lane& one, const Lane& other) {
    return one.rank && other.rank ? *one.rank < *other.rank : one.timestamp < other.timestamp;
  };
  Lane* first = nullptr;
  bool must_wait = false;
  for (Lane& lane : lanes_) {
    if (OwnedEvent event{lane.head.event ? nullptr : rd_kafka_queue_poll(lane.queue.get(), 0)}) {
      if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_FETCH) {
        return {.event = std::move(event)};
      }
      take_head(lane, std::move(event));
    }
    const int64_t history_end = partitions_.history_end(lane.partition);
    if (!lane.head.event) {
      must_wait |= partitions_.is_behind(lane.partition, stops_at_history_);
    } else if (stops_at_history_ && lane.head.message->offset >= history_end) {
      partitions_.saw_end(lane.partition, history_end);
    } else if (first == nullptr || is_before(lane, *first)) {
      first = &lane;
    }
  }
  if (must_wait || first == nullptr) {
    return {};
  }
  first->head.is_outdated = is_outdated(*first);
  return std::exchange(first->head, {});
}

void Merge::take_head(Lane& lane, OwnedEvent event) {
  const rd_kafka_message_t* raw = rd_kafka_event_message_next(event.get());
  lane.head = {.event = std::move(event), .message = raw};
  if (lanes_.size() == 1) {
    return;
  }
  const Message message = view_of(*raw, false);
  // A tombstone stands where the delete before it does.
  if (message.value || message.key != lane.key) {
    lane.rank = decoder_.rank_of(message);
  }
  lane.key = message.key.value_or("");
  lane.timestamp = rd_kafka_message_timestamp(raw, nullptr);
}

bool Merge::is_outdated(const Lane& lane) {
  if (!lane.rank || lane.key.empty()) {
    return false;
  }
  for (const auto& versions : recent_) {
    if (const auto known = versions.find(lane.key); known != versions.end()) {
      // In one partition, an older message is a redelivery, which the newer ones follow again.
      if (known->second.partition != lane.partition && *lane.rank < known->second.rank) {
        return true;
      }
      break;
    }
  }
  if (recent_bytes_ > kMostRecentBytes) {
    recent_[1] = std::exchange(recent_[0], {});
    recent_bytes_ = 0;
  }
  const bool is_new =
      recent_[0].insert_or_assign(lane.key, Version{*lane.rank, lane.partition}).second;
  recent_bytes_ += is_new ? kEntryBytes + lane.key.size() : 0;
  return false;
}

}  // namespace tenon::io::kafka
