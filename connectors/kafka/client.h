#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <librdkafka/rdkafka.h>

#include "common/error.h"
#include "connectors/host.h"
#include "connectors/kafka/settings.h"

namespace tenon::io::kafka {

template <auto kDestroy>
struct Destroy {
  void operator()(auto* object) const { kDestroy(object); }
};
using OwnedEvent = std::unique_ptr<rd_kafka_event_t, Destroy<rd_kafka_event_destroy>>;
using OwnedError = std::unique_ptr<rd_kafka_error_t, Destroy<rd_kafka_error_destroy>>;
using OwnedQueue = std::unique_ptr<rd_kafka_queue_t, Destroy<rd_kafka_queue_destroy>>;
using OwnedList = std::unique_ptr<rd_kafka_topic_partition_list_t,
                                  Destroy<rd_kafka_topic_partition_list_destroy>>;

/// Microseconds on a clock that never goes back.
int64_t steady_now();
int64_t seconds_since_1970();

/// Makes an eventfd readable whenever the queue gets an event.
void wake_on_events(rd_kafka_queue_t* queue, int descriptor);

/// A handle of librdkafka for one topic. All that it has to say arrives as events on one queue,
/// so no code of tenon's runs on its threads, and no exception passes through it.
class Client {
 public:
  /// The endpoint's own properties override `defaults`. With a `group.id`, it can join a group.
  Client(rd_kafka_type_t type, Endpoint endpoint, Properties defaults, Host host);

  rd_kafka_t* handle() const { return handle_.get(); }
  rd_kafka_topic_t* topic() const { return topic_.get(); }
  rd_kafka_queue_t* queue() const { return queue_.get(); }
  const Endpoint& endpoint() const { return endpoint_; }
  const Host& host() const { return host_; }

  /// Null if there is none in time.
  OwnedEvent next_event(int milliseconds) const;

  /// Throws if trying again cannot help. Otherwise it warns, though not of every attempt.
  void report(rd_kafka_resp_err_t code, std::string_view text);
  /// The same for an error event. It ignores any other.
  void report(rd_kafka_event_t* event);
  /// Reports what is waiting on the queue, for a client that expects only errors there.
  void report_waiting();
  /// For a client whose brokers a Watch asks too.
  void leave_warnings_to_another() { is_quiet_ = true; }
  /// A broker that is starting may name no brokers, upon which librdkafka forgets them all.
  void recall_brokers();

  /// `topic "orders" of o`
  std::string subject() const;
  Error missing_topic() const;
  /// Empty unless `code` denies access. `topic` may be empty for the client's own.
  std::string missing_right(rd_kafka_resp_err_t code, std::string_view topic) const;

 private:
  static void destroy(rd_kafka_t* handle);

  Endpoint endpoint_;
  Host host_;
  std::string group_;
  std::unique_ptr<rd_kafka_t, Destroy<destroy>> handle_;
  std::unique_ptr<rd_kafka_topic_t, Destroy<rd_kafka_topic_destroy>> topic_;
  OwnedQueue queue_;
  int64_t next_warning_ = 0;
  int64_t next_recall_ = 0;
  bool is_quiet_ = false;
};

/// The memory of librdkafka's queue of messages, which is then told that size.
Reservation reserve_queue(const Endpoint& endpoint, const Account& account);

}  // namespace tenon::io::kafka
