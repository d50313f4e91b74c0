#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>

#include "connectors/kafka/client.h"
#include "connectors/kafka/stamps.h"

namespace tenon::io::kafka {

/// Sends messages, and waits for as long as its brokers are away.
class Producer {
 public:
  /// `more` are defaults too.
  Producer(const Endpoint& endpoint, const Host& host, size_t queue_bytes, Properties more = {});
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  virtual ~Producer();

  Client& client() { return client_; }

  /// To the endpoint's topic.
  void send(std::span<rd_kafka_message_t> rest, const Stamps& stamps);
  /// One message, as rd_kafka_produceva takes it. `bytes` is the size of its value.
  void send(std::span<const rd_kafka_vu_t> fields, const Endpoint& to, size_t bytes);
  /// Throws if a message was refused, now or ever: no later `sync` may say that all is safe.
  void listen(int milliseconds);
  /// Waits until every message is acknowledged.
  void sync();

 protected:
  /// Hears of each message, or batch of them, before it is sent.
  virtual void before_sending() {}
  /// What to throw for a failure. `plain` says it as for a producer without transactions.
  virtual std::exception_ptr explain(rd_kafka_resp_err_t code, const Error& plain);
  /// Throws once the job has been told to stop, and has waited long enough.
  virtual void check_patience();

 private:
  [[noreturn]] void refused(rd_kafka_resp_err_t code, std::string_view topic, size_t bytes);
  [[noreturn]] void fail(std::exception_ptr failure);

  Client client_;
  std::exception_ptr failure_;
  int64_t give_up_at_ = INT64_MAX;
};

/// Where the messages of an output go.
class Channel {
 public:
  virtual ~Channel() = default;
  /// Good until the next checkpoint.
  virtual Producer& producer() = 0;
};

/// One producer, without transactions.
std::shared_ptr<Channel> open_channel(const Endpoint& endpoint, const Host& host);

}  // namespace tenon::io::kafka
