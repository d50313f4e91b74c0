#include "connectors/kafka/transactor.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

constexpr int kCallMilliseconds = 2'000;
/// After a broker's restart a call may stay unanswered for ever, where a new producer gets through.
constexpr int64_t kLongestCall = 15 * runtime::kSecond;

bool means_fenced(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__FENCED || code == RD_KAFKA_RESP_ERR_PRODUCER_FENCED ||
         code == RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH;
}

/// Such a code says only that something else has failed before.
bool is_consequence(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__STATE || code == RD_KAFKA_RESP_ERR__FATAL ||
         code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT;
}

bool would_recur(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
      return true;
    default:
      return false;
  }
}

}  // namespace

Transactor::Transactor(const Endpoint& endpoint, const Host& host, size_t queue_bytes,
                       std::string id, int64_t timeout_milliseconds)
    : Producer(
          endpoint, host, queue_bytes,
          {{"transactional.id", id},
           {"socket.timeout.ms",
            std::to_string(std::min(timeout_milliseconds, kLongestCall / runtime::kMillisecond))},
           {"transaction.timeout.ms", std::to_string(timeout_milliseconds)}}),
      id_(std::move(id)),
      timeout_milliseconds_(timeout_milliseconds) {}

Transactor::~Transactor() {
  if (!used_since_) {
    return;
  }
  // An abort waits until the reports of all messages have been taken.
  rd_kafka_purge(client().handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  while (client().next_event(0)) {
  }
  const OwnedError ignored(rd_kafka_abort_transaction(client().handle(), kCallMilliseconds));
}

void Transactor::fence() {
  persist([&] { return rd_kafka_init_transactions(client().handle(), kCallMilliseconds); });
  persist([&] { return rd_kafka_begin_transaction(client().handle()); });
}

void Transactor::add(const GroupOffsets& offsets, const std::string& rights) {
  before_sending();
  const auto send = [&] {
    return rd_kafka_send_offsets_to_transaction(client().handle(), offsets.offsets.get(),
                                                offsets.membership.get(), kCallMilliseconds);
  };
  persist(send, rights);
}

void Transactor::commit() {
  persist([&] { return rd_kafka_commit_transaction(client().handle(), kCallMilliseconds); });
  used_since_.reset();
  persist([&] { return rd_kafka_begin_transaction(client().handle()); });
}

void Transactor::before_sending() {
  if (!used_since_) {
    used_since_ = steady_now();
  }
}

void Transactor::persist(const std::function<rd_kafka_error_t*()>& call,
                         const std::string& rights) {
  const int64_t deadline = steady_now() + kLongestCall;
  while (const OwnedError error{call()}) {
    if (rd_kafka_error_is_retriable(error.get()) == 0) {
      std::rethrow_exception(
          judge(rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()), rights));
    }
    listen(0);
    check_patience();
    if (steady_now() >= deadline) {
      throw TransactionLost{fmt::format("a transaction has had no answer for {} seconds",
                                        kLongestCall / runtime::kSecond)};
    }
  }
}

void Transactor::check_patience() {
  Producer::check_patience();
  if (has_timed_out()) {
    throw timeout();
  }
}

bool Transactor::has_timed_out() const {
  return used_since_ &&
         steady_now() - *used_since_ >= timeout_milliseconds_ * runtime::kMillisecond;
}

TransactionLost Transactor::timeout() const {
  return {fmt::format("a transaction was open for longer than kafka.transaction.timeout.ms ({})",
                      timeout_milliseconds_)};
}

std::exception_ptr Transactor::explain(rd_kafka_resp_err_t code, const Error& plain) {
  if (would_recur(code)) {
    return std::make_exception_ptr(plain);
  }
  if (is_consequence(code)) {
    // Within a transaction this call changes nothing, and gives the error that has ended it.
    if (const OwnedError cause{rd_kafka_begin_transaction(client().handle())}) {
      return judge(rd_kafka_error_code(cause.get()), rd_kafka_error_string(cause.get()), {});
    }
  }
  return judge(code, plain.message(), {});
}

std::exception_ptr Transactor::judge(rd_kafka_resp_err_t code, std::string_view text,
                                     const std::string& rights) {
  const std::string detail = client().endpoint().without_secrets(std::string(text));
  const auto lasting = [&](std::string_view problem, std::string hint) {
    return std::make_exception_ptr(
        Error(ErrorKind::Io, fmt::format("{}: {}: {}", client().subject(), problem, detail), {},
              std::move(hint)));
  };
  if (code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED) {
    return lasting("access is denied",
                   fmt::format("it takes the right Write on the transactional id \"{}\"", id_));
  }
  if (would_recur(code)) {
    const bool is_denied = !client().missing_right(code, {}).empty();
    return lasting(is_denied ? "access is denied" : "a transaction is refused",
                   is_denied && !rights.empty() ? rights : client().missing_right(code, {}));
  }
  // A broker ends a transaction that is too old just as it does that of an earlier instance.
  if (has_timed_out()) {
    return std::make_exception_ptr(timeout());
  }
  if (means_fenced(code)) {
    return lasting(fmt::format("this job is fenced, as another has started as \"{}\"", id_),
                   "if that is a different job, give each its own name=NAME in the URL");
  }
  return std::make_exception_ptr(TransactionLost{fmt::format("a transaction failed ({})", detail)});
}

}  // namespace tenon::io::kafka
