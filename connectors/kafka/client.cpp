#include "connectors/kafka/client.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::kafka {
namespace {

constexpr int64_t kWarningGap = 10 * runtime::kSecond;

using OwnedConf = std::unique_ptr<rd_kafka_conf_t, Destroy<rd_kafka_conf_destroy>>;
using Complaint = std::array<char, 512>;

void set_all(const Properties& properties, const Endpoint& endpoint, rd_kafka_conf_t* conf) {
  for (const auto& [name, value] : properties) {
    Complaint complaint{};
    if (rd_kafka_conf_set(conf, name.c_str(), value.c_str(), complaint.data(), complaint.size()) !=
        RD_KAFKA_CONF_OK) {
      throw Error(ErrorKind::Usage,
                  fmt::format("option kafka.{} of {} is refused: {}", printable(name),
                              endpoint.owner, endpoint.without_secrets(complaint.data())));
    }
  }
}

OwnedConf make_conf(const Endpoint& endpoint, const Properties& defaults) {
  OwnedConf conf(rd_kafka_conf_new());
  // One after the other, since a property may have two names.
  set_all(defaults, endpoint, conf.get());
  set_all(endpoint.properties, endpoint, conf.get());
  rd_kafka_conf_set_events(conf.get(),
                           RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_REBALANCE);
  // Its log would repeat the errors, and with no regard for secrets.
  rd_kafka_conf_set_log_cb(conf.get(), nullptr);
  return conf;
}

/// What is wrong, if it will be as wrong at the next attempt; else empty.
std::string_view lasting_problem(rd_kafka_resp_err_t code, std::string_view text) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
      // A broker that goes away in the middle of a handshake is reported under the same code,
      // and so is a token endpoint that gives no token.
      if (text.contains("transport failure") || text.contains("Timed out") ||
          text.contains("Failed to acquire SASL OAUTHBEARER token")) {
        return {};
      }
      [[fallthrough]];
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
      return "the broker refused the credentials";
    case RD_KAFKA_RESP_ERR__SSL:
      return text.contains("certificate") ? "a TLS certificate was refused" : "";
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return "access is denied";
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR_INVALID_MSG:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
      // librdkafka would go on after them.
      return "some messages cannot be read";
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED:
      return "the group cannot be joined";
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
    case RD_KAFKA_RESP_ERR__FATAL:
      return "the client cannot go on";
    default:
      return {};
  }
}

}  // namespace

int64_t steady_now() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

int64_t seconds_since_1970() {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

void wake_on_events(rd_kafka_queue_t* queue, int descriptor) {
  const uint64_t one = 1;
  rd_kafka_queue_io_event_enable(queue, descriptor, &one, sizeof one);
}

Client::Client(rd_kafka_type_t type, Endpoint endpoint, Properties defaults, Host host)
    : endpoint_(std::move(endpoint)), host_(std::move(host)) {
  defaults.insert({{"bootstrap.servers", endpoint_.brokers},
                   {"client.id", "tenon"},
                   {"allow.auto.create.topics", "false"},
                   {"reconnect.backoff.max.ms", "2000"},
                   {"socket.keepalive.enable", "true"}});
  OwnedConf conf = make_conf(endpoint_, defaults);
  Complaint complaint{};
  handle_.reset(rd_kafka_new(type, conf.get(), complaint.data(), complaint.size()));
  if (!handle_) {
    throw Error(ErrorKind::Usage, fmt::format("the options of {} are refused: {}", endpoint_.owner,
                                              endpoint_.without_secrets(complaint.data())));
  }
  static_cast<void>(conf.release());  // NOLINT(bugprone-unused-return-value): the handle owns it.
  topic_.reset(rd_kafka_topic_new(handle(), endpoint_.topic.c_str(), nullptr));
  if (!topic_) {
    throw Error(ErrorKind::Usage, fmt::format("cannot use {}: {}", subject(),
                                              rd_kafka_err2str(rd_kafka_last_error())));
  }
  const bool has_group = defaults.contains("group.id");
  if (has_group) {
    group_ = defaults.at("group.id");
    rd_kafka_poll_set_consumer(handle());
  }
  queue_.reset(has_group ? rd_kafka_queue_get_consumer(handle())
                         : rd_kafka_queue_get_main(handle()));
}

void Client::destroy(rd_kafka_t* handle) {
  // A group is left beforehand, within a time limit that this would not keep.
  rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

OwnedEvent Client::next_event(int milliseconds) const {
  return OwnedEvent(rd_kafka_queue_poll(queue(), milliseconds));
}

void Client::report(rd_kafka_resp_err_t code, std::string_view text) {
  const std::string detail = endpoint_.without_secrets(std::string(text));
  if (const std::string_view problem = lasting_problem(code, text); !problem.empty()) {
    throw Error(ErrorKind::Io, fmt::format("{}: {}: {}", subject(), problem, detail), {},
                missing_right(code, {}));
  }
  if (const int64_t now = steady_now(); now >= next_warning_ && !is_quiet_) {
    next_warning_ = now + kWarningGap;
    host_.warn(fmt::format("{} is out of reach, and is tried again: {}", subject(), detail));
  }
}

void Client::report(rd_kafka_event_t* event) {
  if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR) {
    const bool is_fatal = rd_kafka_event_error_is_fatal(event) != 0;
    report(is_fatal ? RD_KAFKA_RESP_ERR__FATAL : rd_kafka_event_error(event),
           rd_kafka_event_error_string(event));
  }
}

void Client::recall_brokers() {
  if (const int64_t now = steady_now(); now >= next_recall_) {
    next_recall_ = now + kWarningGap;
    rd_kafka_brokers_add(handle(), endpoint_.brokers.c_str());
  }
}

void Client::report_waiting() {
  while (const OwnedEvent event = next_event(0)) {
    report(event.get());
  }
}

std::string Client::subject() const {
  return fmt::format("topic \"{}\" of {}", endpoint_.topic, endpoint_.owner);
}

Error Client::missing_topic() const {
  return {ErrorKind::Io,
          fmt::format("{} does not exist at {}", subject(), printable(endpoint_.brokers)),
          {},
          "tenon creates no topics"};
}

std::string Client::missing_right(rd_kafka_resp_err_t code, std::string_view topic) const {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      // The owner of a topic that is written is an option, and that of any other a relation.
      return fmt::format("it takes the right {} on the topic \"{}\"",
                         endpoint_.owner.starts_with("--") ? "Write" : "Read",
                         topic.empty() ? endpoint_.topic : topic);
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
      return fmt::format("it takes the right Read on the group \"{}\"", printable(group_));
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return "it takes the right Write on the topic, or before Kafka 2.8 IdempotentWrite";
    default:
      return {};
  }
}

Reservation reserve_queue(const Endpoint& endpoint, const Account& account) {
  constexpr size_t kMostBytes = size_t{64} << 20;
  // A message that is larger than the producer's queue would wait for room for ever.
  size_t largest_message = size_t{1} << 20;
  if (const auto set = endpoint.properties.find("message.max.bytes");
      set != endpoint.properties.end()) {
    std::from_chars(set->second.data(), set->second.data() + set->second.size(), largest_message);
  }
  const size_t least = std::min(largest_message + (size_t{1} << 20), kMostBytes);
  return Reservation(account, std::max(account.batch_bytes(kMostBytes, 2), least));
}

}  // namespace tenon::io::kafka
