#include "connectors/kafka/transactions.h"

#include <charconv>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "connectors/kafka/topic_facts.h"
#include "connectors/kafka/transactor.h"
#include "connectors/portion.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

/// What a transaction has beyond the interval, to be written and committed.
constexpr int64_t kSpareMilliseconds = 60'000;

int64_t transaction_timeout(const Endpoint& endpoint, int64_t interval) {
  const int64_t least = interval / runtime::kMillisecond;
  int64_t timeout = least + kSpareMilliseconds;
  if (const auto set = endpoint.properties.find("transaction.timeout.ms");
      set != endpoint.properties.end()) {
    std::from_chars(set->second.data(), set->second.data() + set->second.size(), timeout);
  }
  if (timeout <= least) {
    throw Error(ErrorKind::Usage,
                "kafka.transaction.timeout.ms of --output must be longer than "
                "--checkpoint-interval, for which a transaction stays open");
  }
  return timeout;
}

/// Two producers take turns, so that rows go on while the transaction before them waits for its
/// checkpoint. Only one has messages queued at any time.
class AlternatingTransactions final : public Transactions,
                                      public Channel,
                                      public std::enable_shared_from_this<AlternatingTransactions> {
 public:
  AlternatingTransactions(const Endpoint& endpoint, std::string name, int64_t timeout,
                          const Host& host)
      : name_(std::move(name)),
        queue_(reserve_queue(endpoint, writing_account(host))),
        open_(std::make_unique<Transactor>(endpoint, host, queue_.bytes(), name_ + "-0", timeout)),
        sealed_(
            std::make_unique<Transactor>(endpoint, host, queue_.bytes(), name_ + "-1", timeout)) {
    describe_topic(open_->client(), Absence::Refused);
    // One that is not connected would wait for a timer of librdkafka's before it fences.
    describe_topic(sealed_->client(), Absence::Refused);
  }

  const std::string& name() const override { return name_; }

  std::optional<Stamp> committed() override {
    if (!reader_) {
      reader_.emplace(RD_KAFKA_CONSUMER, open_->client().endpoint(),
                      Properties{{"group.id", name_}}, open_->client().host());
    }
    const std::optional<GroupOffset> found = group_offset(*reader_, name_, has_fenced_);
    if (has_fenced_) {
      reader_.reset();
    }
    if (!found) {
      return std::nullopt;
    }
    Stamp stamp{.number = static_cast<uint64_t>(found->offset)};
    std::from_chars(found->note.data(), found->note.data() + found->note.size(), stamp.nonce);
    return stamp;
  }

  void fence() override {
    open_->fence();
    sealed_->fence();
    has_fenced_ = true;
  }

  std::shared_ptr<Channel> channel() override { return shared_from_this(); }
  Producer& producer() override { return *open_; }
  void offer_to(Commons& commons) override { commons[GroupLink::kKey] = link_; }
  bool has_messages() const override { return open_->is_used(); }
  bool is_awaited() const override { return link_->awaited > link_->sealed; }

  void seal(std::string_view position) override {
    // The other producer's rows must not overtake these.
    open_->sync();
    const std::optional<Position> place = Position::decode(position);
    group_offsets_ = place && link_->offsets_at ? link_->offsets_at(place->marks) : GroupOffsets{};
    std::swap(open_, sealed_);
    ++link_->sealed;
    // What it has heard of brokers while it had nothing to send is no news.
    while (open_->client().next_event(0)) {
    }
  }

  void commit(Stamp stamp) override {
    if (group_offsets_.offsets) {
      sealed_->add(group_offsets_, "it takes the right Read on the driving topic and its group");
    }
    sealed_->add(as_offset(stamp),
                 fmt::format("it takes the right Read on the group \"{}\" and the topic \"{}\"",
                             name_, sealed_->client().endpoint().topic));
    sealed_->commit();
    ++link_->committed;
  }

 private:
  GroupOffsets as_offset(Stamp stamp) const {
    GroupOffsets made{OwnedList(rd_kafka_topic_partition_list_new(1)),
                      OwnedMembership(rd_kafka_consumer_group_metadata_new(name_.c_str()))};
    rd_kafka_topic_partition_t* entry = rd_kafka_topic_partition_list_add(
        made.offsets.get(), sealed_->client().endpoint().topic.c_str(), 0);
    const std::string nonce = std::to_string(stamp.nonce);
    entry->offset = static_cast<int64_t>(stamp.number);
    // The list frees it.
    entry->metadata = ::strdup(nonce.c_str());
    entry->metadata_size = nonce.size();
    return made;
  }

  std::string name_;
  Reservation queue_;
  std::unique_ptr<Transactor> open_;
  /// Between `seal` and the end of `commit`, it belongs to the thread that commits.
  std::unique_ptr<Transactor> sealed_;
  /// Of the stamp. It never joins its group.
  std::optional<Client> reader_;
  GroupOffsets group_offsets_;
  std::shared_ptr<GroupLink> link_ = std::make_shared<GroupLink>();
  bool has_fenced_ = false;
};

}  // namespace

bool is_exactly_once(std::string_view output) {
  return looks_like_url(output) && parse_sink_url(output).is_exactly_once;
}

std::shared_ptr<Transactions> open_transactions(std::string_view output, std::string_view member,
                                                int64_t interval, const Host& host) {
  const SinkSettings settings = parse_sink_url(output);
  std::string name = settings.name.empty() ? "tenon-" + settings.endpoint.topic : settings.name;
  if (!member.empty()) {
    name += fmt::format("-{}", member);
  }
  return std::make_shared<AlternatingTransactions>(
      settings.endpoint, std::move(name), transaction_timeout(settings.endpoint, interval), host);
}

}  // namespace tenon::io::kafka
