#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"
#include "connectors/kafka/position.h"
#include "connectors/kafka/watch.h"
#include "connectors/vitals.h"

namespace tenon::io::kafka {

/// Shows others how far a source is behind: in its Vitals, and as the offsets of the endpoint's
/// `report_as`. It has a thread and a client of its own, since a source that is held back by the
/// gate or by the output is not asked for anything, and lag matters most then.
class LagProbe {
 public:
  /// Null if nobody would look.
  static std::unique_ptr<LagProbe> start(const Endpoint& endpoint, const ReadRequest& request);
  LagProbe(Endpoint endpoint, const ReadRequest& request);

  /// The source has fetched these, which may be none, and stands at `marks`.
  void note_fetch(const Messages& messages, const Position::Marks& marks);
  /// A checkpoint holds them.
  void note_saved(const Position::Marks& marks);

 private:
  void run(const std::stop_token& stop);
  void probe(const std::stop_token& stop);
  void send_offsets(const Client& client, rd_kafka_queue_t* answers);
  void take_answer(rd_kafka_queue_t* answers, int milliseconds);

  Endpoint endpoint_;
  std::shared_ptr<Vitals> vitals_;
  Warn warn_;
  Warnings warnings_;
  bool has_checkpoints_;
  bool may_report_;

  std::mutex mutex_;
  Position::Marks shown_;

  // Only the thread uses these.
  Position::Marks sent_;
  bool awaits_answer_ = false;
  int64_t next_renewal_ = 0;
  int failures_ = 0;
  std::jthread thread_;
};

}  // namespace tenon::io::kafka
