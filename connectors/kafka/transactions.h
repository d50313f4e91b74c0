#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/input.h"
#include "connectors/output.h"

/// `guarantee=exactly-once`. docs/kafka.md gives the protocol.
namespace tenon::io::kafka {

class Channel;

/// Names a checkpoint to Kafka. That of a job without one is all zeros.
struct Stamp {
  uint64_t number = 0;
  /// Tells it from the one of that number which a copy of the job has taken.
  uint64_t nonce = 0;

  bool operator==(const Stamp& other) const = default;
};

/// Thrown when a transaction will never commit, but the job may go on from its last checkpoint.
struct TransactionLost {
  std::string reason;
};

/// The transactions of one job. Each holds the rows between two checkpoints.
class Transactions {
 public:
  virtual ~Transactions() = default;

  /// Of the consumer group whose offset is the stamp.
  virtual const std::string& name() const = 0;
  /// The stamp that was last committed, unless Kafka has none. It is final only after `fence`.
  virtual std::optional<Stamp> committed() = 0;
  /// Ends the transactions of every earlier instance, which can then commit no other.
  virtual void fence() = 0;

  /// For the output, the rejects and the misses.
  virtual std::shared_ptr<Channel> channel() = 0;
  /// Makes a driving stream that is opened with these commit its group's offsets here.
  virtual void offer_to(Commons& commons) = 0;
  /// Whether the open transaction holds any.
  virtual bool has_messages() const = 0;
  /// Whether its group waits for the next commit.
  virtual bool is_awaited() const = 0;

  /// Waits until the rows so far are acknowledged. Later ones go to the next transaction.
  /// `position` is the driving stream's.
  virtual void seal(std::string_view position) = 0;
  /// Commits the sealed transaction, on any thread. If it throws, only `committed` can tell a later
  /// run what became of it.
  virtual void commit(Stamp stamp) = 0;
};

/// Whether the URL of an output asks for them.
bool is_exactly_once(std::string_view output);

/// `member` tells the job from the others of its group, and is empty without one. Checkpoints are
/// `interval` microseconds apart.
std::shared_ptr<Transactions> open_transactions(std::string_view output, std::string_view member,
                                                int64_t interval, const Host& host);

/// As `open_sink`.
std::unique_ptr<Sink> open_sink_within(Transactions& transactions, const WriteRequest& request);

}  // namespace tenon::io::kafka
