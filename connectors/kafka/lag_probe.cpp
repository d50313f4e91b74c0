#include "connectors/kafka/lag_probe.h"

#include <condition_variable>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "common/machine.h"
#include "common/names.h"
#include "connectors/kafka/wake.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

constexpr int kProbeNapMilliseconds = 100;
/// How long a job that ends waits for its last offsets to be taken.
constexpr int kLastAnswerMilliseconds = 1'000;
/// Brokers forget the offsets of a group that has no members.
constexpr int64_t kRenewalGap = 60 * runtime::kSecond;
/// The first attempts fail while a broker sets up its coordinator.
constexpr int kFailuresUntilWarned = 3;

Vitals::Offsets by_partition(std::span<const int64_t> ends) {
  Vitals::Offsets offsets;
  for (const int64_t end : ends) {
    offsets.emplace(static_cast<int32_t>(offsets.size()), end);
  }
  return offsets;
}

rd_kafka_resp_err_t outcome_of_report(rd_kafka_event_t* answer) {
  if (rd_kafka_event_error(answer) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return rd_kafka_event_error(answer);
  }
  size_t count = 0;
  const auto** groups = rd_kafka_AlterConsumerGroupOffsets_result_groups(
      rd_kafka_event_AlterConsumerGroupOffsets_result(answer), &count);
  for (const rd_kafka_group_result_t* group : std::span(groups, count)) {
    if (const rd_kafka_error_t* error = rd_kafka_group_result_error(group)) {
      return rd_kafka_error_code(error);
    }
    const rd_kafka_topic_partition_list_t* list = rd_kafka_group_result_partitions(group);
    for (const rd_kafka_topic_partition_t& entry : std::span(list->elems, list->cnt)) {
      if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return entry.err;
      }
    }
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

}  // namespace

std::unique_ptr<LagProbe> LagProbe::start(const Endpoint& endpoint, const ReadRequest& request) {
  const bool is_wanted = request.vitals || !endpoint.report_as.empty();
  return is_wanted ? std::make_unique<LagProbe>(endpoint, request) : nullptr;
}

LagProbe::LagProbe(Endpoint endpoint, const ReadRequest& request)
    : endpoint_(std::move(endpoint)),
      vitals_(request.vitals ? request.vitals : std::make_shared<Vitals>()),
      warn_(request.host.warn),
      has_checkpoints_(request.is_resumable),
      // `explain --analyze` must not move the offsets of the job that it looks into.
      may_report_(!endpoint_.report_as.empty() && request.host.secure_output) {
  vitals_->expect_answers(Vitals::Unit::Messages);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void LagProbe::note_fetch(const Messages& messages, const Position::Marks& marks) {
  warnings_.pass_on(warn_);
  Vitals::Offsets places;
  for (const auto& [partition, mark] : marks) {
    places.emplace(partition, mark.next);
  }
  vitals_->note_places(std::move(places)) ? vitals_->note_owed() : vitals_->note_served();
  if (const auto time = messages.size() > 0 ? messages[messages.size() - 1].time : std::nullopt) {
    vitals_->note_delay((static_cast<double>(system_time()) / 1e6) -
                        (static_cast<double>(*time) / 1e3));
  }
  if (!has_checkpoints_) {
    note_saved(marks);
  }
}

void LagProbe::note_saved(const Position::Marks& marks) {
  const std::scoped_lock lock(mutex_);
  shown_ = marks;
}

void LagProbe::run(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    try {
      probe(stop);
    } catch (...) {
      // It shows as silence. The source meets the same failure, and speaks of it.
      std::condition_variable_any().wait_for(lock, stop, Vitals::kBeat, [] { return false; });
    }
  }
}

void LagProbe::probe(const std::stop_token& stop) {
  Wake wake;
  Watch watch(endpoint_, {.wants_stop = [&] { return stop.stop_requested(); }}, Absence::Awaited,
              wake.bell());
  // The watch may replace its client at any time, which would leave a question unanswered.
  std::optional<Client> reporter;
  OwnedQueue answers;
  if (may_report_) {
    answers.reset(rd_kafka_queue_new(
        reporter.emplace(RD_KAFKA_PRODUCER, endpoint_, Properties(), Host()).handle()));
  }
  awaits_answer_ = false;
  sent_.clear();
  while (!stop.stop_requested()) {
    wake.clear();
    const bool has_new_ends = watch.tend(steady_now());
    if (has_new_ends) {
      vitals_->note_ends(by_partition(watch.ends()));
    }
    if (reporter && has_new_ends) {
      reporter->report_waiting();
      take_answer(answers.get(), 0);
      send_offsets(*reporter, answers.get());
    }
    wake.wait(kProbeNapMilliseconds);
  }
  if (reporter) {
    take_answer(answers.get(), kLastAnswerMilliseconds);
    send_offsets(*reporter, answers.get());
    take_answer(answers.get(), kLastAnswerMilliseconds);
  }
}

/// Brokers refuse this for a group that has members, so it cannot disturb one.
void LagProbe::send_offsets(const Client& client, rd_kafka_queue_t* answers) {
  const std::scoped_lock lock(mutex_);
  if (awaits_answer_ || shown_.empty() || (shown_ == sent_ && steady_now() < next_renewal_)) {
    return;
  }
  const OwnedList list(rd_kafka_topic_partition_list_new(static_cast<int>(shown_.size())));
  for (const auto& [partition, mark] : shown_) {
    rd_kafka_topic_partition_list_add(list.get(), endpoint_.topic.c_str(), partition)->offset =
        mark.next;
  }
  rd_kafka_AlterConsumerGroupOffsets_t* request =
      rd_kafka_AlterConsumerGroupOffsets_new(endpoint_.report_as.c_str(), list.get());
  rd_kafka_AlterConsumerGroupOffsets(client.handle(), &request, 1, nullptr, answers);
  rd_kafka_AlterConsumerGroupOffsets_destroy(request);
  sent_ = shown_;
  awaits_answer_ = true;
  next_renewal_ = steady_now() + kRenewalGap;
}

void LagProbe::take_answer(rd_kafka_queue_t* answers, int milliseconds) {
  const OwnedEvent answer(awaits_answer_ ? rd_kafka_queue_poll(answers, milliseconds) : nullptr);
  if (!answer) {
    return;
  }
  awaits_answer_ = false;
  const rd_kafka_resp_err_t code = outcome_of_report(answer.get());
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    failures_ = 0;
    return;
  }
  sent_.clear();
  if (++failures_ == kFailuresUntilWarned) {
    warnings_.add(fmt::format("the offsets of {} are not shown as \"{}\", and are tried again: {}",
                              endpoint_.owner, printable(endpoint_.report_as),
                              code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID
                                  ? "a group of that name has members"
                                  : rd_kafka_err2str(code)));
  }
}

}  // namespace tenon::io::kafka
