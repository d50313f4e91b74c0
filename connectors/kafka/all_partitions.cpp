#include <utility>

#include <fmt/format.h>

#include "connectors/kafka/assignment.h"

namespace tenon::io::kafka {
namespace {

constexpr int kMetadataMilliseconds = 2'000;

/// Reads without a group, so it needs no right to one, and no pause is too long for it.
class AllPartitions final : public Assignment {
 public:
  AllPartitions(Topic topic, const std::optional<Position>& resumed, bool skip_history)
      : topic_(topic) {
    const size_t count = topic.facts.partitions;
    const std::vector<int64_t> firsts =
        list_offsets(topic.client, count, skip_history ? Edge::Stable : Edge::Start);
    const std::vector<int64_t> ends =
        skip_history ? firsts : list_offsets(topic.client, count, Edge::End);
    for (int32_t partition = 0; std::cmp_less(partition, count); ++partition) {
      Position::Mark mark{.next = firsts[partition]};
      const bool resumes = resumed && resumed->marks.contains(partition);
      if (resumes) {
        mark = resumed->marks.at(partition);
        check_offset(partition, mark.next, firsts[partition], ends[partition]);
      }
      topic.partitions.add(partition, mark, ends[partition], steady_now());
      // Retention may move the start before the first fetch.
      starts_.push_back(resumes || skip_history ? mark.next : RD_KAFKA_OFFSET_BEGINNING);
    }
  }

  void leave(OwnedEvent /*rebalance*/) override {
    for (int32_t partition = 0; partition < started_; ++partition) {
      rd_kafka_consume_stop(topic_.client.topic(), partition);
    }
  }

  void start() override {
    if (gone_) {
      throw Error(*gone_);
    }
    for (const int64_t offset : starts_) {
      start_next(offset);
    }
  }

  void grow_to(size_t partitions) override {
    if (std::cmp_less_equal(partitions, started_)) {
      return;
    }
    // Unless it is made to look now, librdkafka learns of new partitions within minutes.
    const rd_kafka_metadata_t* metadata = nullptr;
    if (rd_kafka_metadata(topic_.client.handle(), 0, topic_.client.topic(), &metadata,
                          kMetadataMilliseconds) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      return;
    }
    rd_kafka_metadata_destroy(metadata);
    while (std::cmp_less(started_, partitions)) {
      topic_.partitions.add(started_, {.next = 0}, 0, steady_now());
      start_next(RD_KAFKA_OFFSET_BEGINNING);
    }
  }

 private:
  /// The error waits for `start`, since a side that is whole in the checkpoint is never read.
  void check_offset(int32_t partition, int64_t next, int64_t first, int64_t end) {
    if (next < first || next > end) {
      gone_ = Error(ErrorKind::Checkpoint,
                    fmt::format("cannot resume: offset {} of partition {} of {} no longer exists; "
                                "the partition now begins at {} and ends at {}",
                                next, partition, topic_.client.subject(), first, end),
                    {}, "remove the checkpoint to start again from what the topic holds");
    }
  }

  void start_next(int64_t offset) {
    const Client& client = topic_.client;
    if (rd_kafka_consume_start_queue(client.topic(), started_, offset, client.queue()) != 0) {
      throw Error(ErrorKind::Io,
                  fmt::format("cannot read partition {} of {}: {}", started_, client.subject(),
                              rd_kafka_err2str(rd_kafka_last_error())));
    }
    ++started_;
  }

  Topic topic_;
  std::vector<int64_t> starts_;
  std::optional<Error> gone_;
  int32_t started_ = 0;
};

}  // namespace

std::unique_ptr<Assignment> assign_all(Topic topic, const std::optional<Position>& resumed,
                                       bool skip_history) {
  return std::make_unique<AllPartitions>(topic, resumed, skip_history);
}

}  // namespace tenon::io::kafka
