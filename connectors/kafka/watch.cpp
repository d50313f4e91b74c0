#include "connectors/kafka/watch.h"

#include <utility>

#include <fmt/format.h>

#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

constexpr int64_t kBeat = runtime::kSecond;
constexpr int64_t kQuestionPause = 100 * runtime::kMillisecond;
/// Each is a request that has timed out.
constexpr int kFailuresUntilRebuilt = 2;
/// A broker that has just started may not know its topics yet.
constexpr int kAbsencesUntilGone = 10;

}  // namespace

Watch::Watch(const Endpoint& endpoint, const Host& host, Absence absence, int wake) : wake_(wake) {
  connect(endpoint, host);
  facts_ = describe_topic(*client_, absence);
  knows_brokers_ = true;
}

void Watch::connect(const Endpoint& endpoint, const Host& host) {
  // A user's `session.timeout.ms` is refused if it is longer than this.
  client_.emplace(RD_KAFKA_CONSUMER, endpoint, Properties{{"max.poll.interval.ms", "86400000"}},
                  host);
  wake_on_events(client_->queue(), wake_);
  question_.reset();
  next_question_ = next_description_ = 0;
  failures_ = 0;
  knows_brokers_ = false;
}

bool Watch::tend(int64_t now) {
  bool has_new_ends = false;
  bool all_are_down = false;
  while (const OwnedEvent event = client_->next_event(0)) {
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_LISTOFFSETS_RESULT) {
      has_new_ends |= take_ends(event.get(), now);
    } else if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_DESCRIBETOPICS_RESULT) {
      take_description(event.get(), now);
    } else {
      all_are_down |= rd_kafka_event_error(event.get()) == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
      client_->report(event.get());
    }
  }
  // While a question waits for a broker that it knows, librdkafka dials that one without a pause.
  if (failures_ >= kFailuresUntilRebuilt || (all_are_down && knows_brokers_)) {
    connect(Endpoint(client_->endpoint()), Host(client_->host()));
  }
  ask(now);
  return has_new_ends;
}

void Watch::look() {
  looked_ends_.reset();
  if (question_) {
    question_->serves_look = false;
  }
  next_question_ = 0;
  ask(steady_now());
}

void Watch::ask(int64_t now) {
  if (now >= next_description_) {
    next_description_ = INT64_MAX;
    ask_for_description(*client_, client_->queue());
  }
  if (!question_ && now >= next_question_) {
    question_ = {facts_.partitions, seconds_since_1970(), !looked_ends_};
    ask_for_offsets(*client_, facts_.partitions, Edge::Stable, client_->queue());
  }
}

bool Watch::take_ends(rd_kafka_event_t* answer, int64_t now) {
  const Question question = *std::exchange(question_, std::nullopt);
  std::optional<std::vector<int64_t>> ends = read_offsets(*client_, question.partitions, answer);
  if (!ends) {
    next_question_ = now + kQuestionPause;
    return false;
  }
  ends_ = std::move(*ends);
  ends_time_ = question.time;
  if (question.serves_look && question.partitions == facts_.partitions) {
    looked_ends_ = ends_;
  }
  next_question_ = looked_ends_ ? now + kBeat : 0;
  return true;
}

void Watch::take_description(rd_kafka_event_t* answer, int64_t now) {
  next_description_ = now + kBeat;
  const Description found = read_description(*client_, answer);
  failures_ = rd_kafka_event_error(answer) == RD_KAFKA_RESP_ERR__TIMED_OUT ? failures_ + 1 : 0;
  absences_ = found.is_absent ? absences_ + 1 : 0;
  if (absences_ >= kAbsencesUntilGone) {
    throw client_->missing_topic();
  }
  if (!found.facts) {
    return;
  }
  knows_brokers_ = true;
  if (are_different_topics(found.facts->id, facts_.id)) {
    throw Error(ErrorKind::Io,
                fmt::format("{} was deleted and made anew while it was read", client_->subject()));
  }
  facts_.partitions = std::max(facts_.partitions, found.facts->partitions);
}

}  // namespace tenon::io::kafka
