#include <algorithm>
#include <deque>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "connectors/kafka/assignment.h"
#include "connectors/kafka/transactions.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

using runtime::kSecond;
using Marks = Position::Marks;

constexpr int64_t kCommitGap = kSecond;
constexpr int64_t kLongestLeave = 5 * kSecond;
constexpr int kGroupRequestMilliseconds = 2'000;
constexpr int kEventLookMilliseconds = 20;

std::span<rd_kafka_topic_partition_t> entries_of(rd_kafka_topic_partition_list_t* list) {
  return {list->elems, static_cast<size_t>(list->cnt)};
}

/// It joins in `start`, which a closed gate puts off. So a process that is still loading holds no
/// partition that another could be reading, and has no place in the group to lose.
class GroupMember final : public Assignment {
 public:
  GroupMember(Client& client, Partitions& partitions, const Marks& otherwise, GroupLink* link)
      : client_(client),
        partitions_(partitions),
        otherwise_(otherwise),
        link_(link),
        answers_(rd_kafka_queue_new(client_.handle())) {
    // Those of a member before this one are the group's again.
    partitions_ = {};
    if (link_ == nullptr) {
      return;
    }
    // The group would give this member rows again that the open transaction holds.
    if (std::exchange(link_->has_had_member, true)) {
      throw TransactionLost{"the job had to join its group anew"};
    }
    link_->offsets_at = [this](const Marks& marks) { return offsets_for_transaction(marks); };
  }

  void start() override {
    const OwnedList topics(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(topics.get(), topic_name(), RD_KAFKA_PARTITION_UA);
    check(rd_kafka_subscribe(client_.handle(), topics.get()));
    has_joined_ = true;
  }

  void tend(OwnedEvent rebalance, const Position* unjoined, int64_t now) override {
    if (rebalance) {
      rebalances_.push_back(std::move(rebalance));
    }
    while (unjoined == nullptr && !rebalances_.empty() && follow(rebalances_.front().get())) {
      rebalances_.pop_front();
    }
    read_answers();
    if (link_ == nullptr && now >= next_commit_) {
      next_commit_ = now + std::max(kCommitGap, client_.host().securing_gap);
      commit_joined(unjoined != nullptr ? unjoined->marks : partitions_.marks());
    }
  }

  bool is_rebalancing() const override { return !rebalances_.empty(); }

  void commit(const Position& position) override {
    if (link_ == nullptr) {
      send_offsets(position.marks);
    }
  }

  /// Waits for the commits under way, and hands the partitions on at once.
  void leave(OwnedEvent unfollowed) override {
    if (link_ != nullptr) {
      link_->offsets_at = nullptr;
    }
    if (unfollowed) {
      rebalances_.push_back(std::move(unfollowed));
    }
    rd_kafka_t* handle = client_.handle();
    if (!has_joined_ || OwnedError(rd_kafka_consumer_close_queue(handle, client_.queue()))) {
      return;
    }
    const int64_t deadline = steady_now() + kLongestLeave;
    while (rd_kafka_consumer_closed(handle) == 0 && steady_now() < deadline) {
      for (const OwnedEvent& rebalance : std::exchange(rebalances_, {})) {
        release(rd_kafka_event_topic_partition_list(rebalance.get()));
      }
      const OwnedEvent answer(rd_kafka_queue_poll(answers_.get(), 0));
      OwnedEvent event = client_.next_event(kEventLookMilliseconds);
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) {
        rebalances_.push_back(std::move(event));
      }
    }
  }

 private:
  const char* topic_name() const { return client_.endpoint().topic.c_str(); }

  bool is_cooperative() const {
    return std::string_view(rd_kafka_rebalance_protocol(client_.handle())) == "COOPERATIVE";
  }

  void check(rd_kafka_resp_err_t code) const {
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw Error(ErrorKind::Io, fmt::format("cannot share {} in its group: {}", client_.subject(),
                                             rd_kafka_err2str(code)));
    }
  }

  /// False if it must be tried again.
  bool follow(rd_kafka_event_t* rebalance) {
    rd_kafka_topic_partition_list_t* list = rd_kafka_event_topic_partition_list(rebalance);
    if (rd_kafka_event_error(rebalance) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
      return take(list);
    }
    // The next owner then repeats nothing.
    if (link_ != nullptr && !has_committed_all()) {
      return false;
    }
    if (link_ == nullptr && rd_kafka_assignment_lost(client_.handle()) == 0) {
      commit_joined(partitions_.marks());
    }
    for (const rd_kafka_topic_partition_t& entry : entries_of(list)) {
      partitions_.remove(entry.partition);
    }
    check(release(list));
    return true;
  }

  /// Names each offset outright, so that "none yet" differs from "no longer exists".
  bool take(rd_kafka_topic_partition_list_t* list) {
    rd_kafka_resp_err_t code =
        rd_kafka_committed(client_.handle(), list, kGroupRequestMilliseconds);
    for (const rd_kafka_topic_partition_t& entry : entries_of(list)) {
      code = code == RD_KAFKA_RESP_ERR_NO_ERROR ? entry.err : code;
    }
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && list->cnt > 0) {
      client_.report(code, fmt::format("the group gave no offsets ({})", rd_kafka_err2str(code)));
      return false;
    }
    for (rd_kafka_topic_partition_t& entry : entries_of(list)) {
      if (entry.offset < 0) {
        const auto mark = otherwise_.find(entry.partition);
        entry.offset = mark != otherwise_.end() ? mark->second.next : RD_KAFKA_OFFSET_BEGINNING;
      }
      partitions_.add(entry.partition, {.next = std::max(entry.offset, Partitions::kUnknownOffset)},
                      0, steady_now());
    }
    rd_kafka_t* handle = client_.handle();
    check(is_cooperative()
              ? rd_kafka_error_code(OwnedError(rd_kafka_incremental_assign(handle, list)).get())
              : rd_kafka_assign(handle, list));
    // An offset from `otherwise_` must outlive this member.
    next_commit_ = 0;
    if (link_ != nullptr) {
      link_->ask_for_commit();
    }
    return true;
  }

  [[noreturn]] static void expelled() { throw TransactionLost{"the group has expelled the job"}; }

  /// Nothing is fetched meanwhile, so one transaction is enough.
  bool has_committed_all() {
    if (rd_kafka_assignment_lost(client_.handle()) != 0) {
      expelled();
    }
    if (!last_transaction_) {
      last_transaction_ = link_->ask_for_commit();
    }
    if (link_->committed < *last_transaction_) {
      return false;
    }
    last_transaction_.reset();
    return true;
  }

  GroupOffsets offsets_for_transaction(const Marks& marks) const {
    OwnedList list = owned_offsets(marks);
    if (list->cnt == 0) {
      return {};
    }
    OwnedMembership membership(rd_kafka_consumer_group_metadata(client_.handle()));
    // A broker takes offsets unchecked from one that names no member, as an expelled one does.
    if (!membership || rd_kafka_assignment_lost(client_.handle()) != 0 ||
        *rd_kafka_consumer_group_metadata_member_id(membership.get()) == '\0' ||
        rd_kafka_consumer_group_metadata_generation_id(membership.get()) < 0) {
      expelled();
    }
    return {std::move(list), std::move(membership)};
  }

  rd_kafka_resp_err_t release(rd_kafka_topic_partition_list_t* list) const {
    rd_kafka_t* handle = client_.handle();
    return is_cooperative()
               ? rd_kafka_error_code(OwnedError(rd_kafka_incremental_unassign(handle, list)).get())
               : rd_kafka_assign(handle, nullptr);
  }

  void commit_joined(const Marks& marks) {
    if (marks != sent_) {
      client_.host().secure_output();
      send_offsets(marks);
    }
  }

  OwnedList owned_offsets(const Marks& marks) const {
    OwnedList list(rd_kafka_topic_partition_list_new(static_cast<int>(marks.size())));
    for (const auto& [partition, mark] : marks) {
      if (partitions_.contains(partition)) {
        rd_kafka_topic_partition_list_add(list.get(), topic_name(), partition)->offset = mark.next;
      }
    }
    return list;
  }

  void send_offsets(const Marks& marks) {
    const OwnedList list = owned_offsets(marks);
    if (list->cnt > 0 && marks != sent_) {
      check(rd_kafka_commit_queue(client_.handle(), list.get(), answers_.get(), nullptr, nullptr));
      sent_ = marks;
    }
  }

  /// A commit that failed costs only repeated rows, and the next one makes up for it.
  void read_answers() {
    while (const OwnedEvent answer{rd_kafka_queue_poll(answers_.get(), 0)}) {
      const rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get());
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        continue;
      }
      sent_.clear();
      if (code != RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS) {
        client_.report(code, fmt::format("a commit failed ({})", rd_kafka_err2str(code)));
      }
    }
  }

  Client& client_;
  Partitions& partitions_;
  const Marks& otherwise_;
  GroupLink* link_;
  /// The one that must commit before partitions are handed on.
  std::optional<uint64_t> last_transaction_;
  OwnedQueue answers_;
  std::deque<OwnedEvent> rebalances_;
  Marks sent_;
  int64_t next_commit_ = 0;
  bool has_joined_ = false;
};

}  // namespace

std::unique_ptr<Assignment> assign_by_group(Client& client, Partitions& partitions,
                                            const Position::Marks& otherwise, GroupLink* link) {
  return std::make_unique<GroupMember>(client, partitions, otherwise, link);
}

}  // namespace tenon::io::kafka
