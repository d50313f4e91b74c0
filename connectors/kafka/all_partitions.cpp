#include <utility>

#include <fmt/format.h>

#include "connectors/kafka/assignment.h"

namespace tenon::io::kafka {
namespace {

constexpr int kMetadataMilliseconds = 2'000;

/// Reads without a group, so it needs no right to one, and no pause is too long for it.
class AllPartitions final : public Assignment {
 public:
  AllPartitions(Client& client, Partitions& partitions, Merge* merge)
      : client_(client), partitions_(partitions), merge_(merge) {}

  void leave(OwnedEvent /*rebalance*/) override {
    for (int32_t partition = 0; partition < started_; ++partition) {
      rd_kafka_consume_stop(client_.topic(), partition);
    }
  }

  void start() override {
    while (std::cmp_less(started_, partitions_.size())) {
      start_next();
    }
  }

  void grow_to(size_t partitions) override {
    if (std::cmp_less_equal(partitions, started_)) {
      return;
    }
    while (partitions_.size() < partitions) {
      const auto added = static_cast<int32_t>(partitions_.size());
      partitions_.add(added, {.next = 0}, 0, steady_now());
      partitions_.begin_at_oldest(added);
    }
    // Unless it is made to look now, librdkafka learns of new partitions within minutes.
    const rd_kafka_metadata_t* metadata = nullptr;
    if (rd_kafka_metadata(client_.handle(), 0, client_.topic(), &metadata, kMetadataMilliseconds) ==
        RD_KAFKA_RESP_ERR_NO_ERROR) {
      rd_kafka_metadata_destroy(metadata);
      start();
    }
  }

 private:
  void start_next() {
    const int64_t offset = partitions_.next_offset(started_).value_or(RD_KAFKA_OFFSET_BEGINNING);
    rd_kafka_queue_t* queue = merge_ != nullptr ? merge_->add_queue() : client_.queue();
    if (rd_kafka_consume_start_queue(client_.topic(), started_, offset, queue) != 0) {
      throw Error(ErrorKind::Io,
                  fmt::format("cannot read partition {} of {}: {}", started_, client_.subject(),
                              rd_kafka_err2str(rd_kafka_last_error())));
    }
    ++started_;
  }

  Client& client_;
  Partitions& partitions_;
  Merge* merge_;
  int32_t started_ = 0;
};

}  // namespace

std::unique_ptr<Assignment> assign_all(Client& client, Partitions& partitions, Merge* merge) {
  return std::make_unique<AllPartitions>(client, partitions, merge);
}

}  // namespace tenon::io::kafka
