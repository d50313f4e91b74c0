#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "connectors/kafka/group_link.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/transactions.h"

namespace tenon::io::kafka {

/// A producer with a transactional id. From `fence` on, it always has a transaction open. A failure
/// is TransactionLost where starting again may help, and otherwise an Error.
class Transactor final : public Producer {
 public:
  Transactor(const Endpoint& endpoint, const Host& host, size_t queue_bytes, std::string id,
             int64_t timeout_milliseconds);
  /// Aborts, if that is quick, so that readers need not wait for the timeout.
  ~Transactor() override;

  void fence();
  /// `rights` says what it takes.
  void add(const GroupOffsets& offsets, const std::string& rights);
  void commit();
  bool is_used() const { return used_since_.has_value(); }

 private:
  void before_sending() override;
  void check_patience() override;
  bool has_timed_out() const;
  TransactionLost timeout() const;
  std::exception_ptr explain(rd_kafka_resp_err_t code, const Error& plain) override;

  /// Repeats a call for as long as librdkafka says that it may be.
  void persist(const std::function<rd_kafka_error_t*()>& call, const std::string& rights = {});
  std::exception_ptr judge(rd_kafka_resp_err_t code, std::string_view text,
                           const std::string& rights);

  std::string id_;
  int64_t timeout_milliseconds_;
  /// When the open transaction was first used. The broker's clock for it starts no earlier.
  std::optional<int64_t> used_since_;
};

}  // namespace tenon::io::kafka
