#pragma once

#include <memory>
#include <span>
#include <vector>

#include "driver/query.h"
#include "job/inputs/inputs.h"
#include "job/recording/replay_lines.h"
#include "runtime/scheduler/queue_source.h"

namespace tenon::job {

/// The environment of a replay, in which the `declare` lines of a recording stand for the files
/// that it was made from. The arguments must outlive it.
Environment replay_environment(Inputs& inputs, std::span<const ReplayLine> declarations,
                               Supervisor& supervisor);

/// The sources of a replay: queues that its lines fill, and for a driving table its own rows.
class ScriptedStreams {
 public:
  ScriptedStreams(const driver::Query& query, Inputs& inputs,
                  std::span<const ReplayLine> declarations);
  ScriptedStreams(const ScriptedStreams&) = delete;
  ScriptedStreams& operator=(const ScriptedStreams&) = delete;
  ~ScriptedStreams();

  std::span<runtime::Source* const> sources() const { return sources_; }

  /// Queues the event of a line.
  void push(ReplayLine line);
  /// Queues `end` for the ports of this kind that have not had it.
  void end(runtime::Port::Kind kind);

 private:
  struct Stream;

  /// Null for a stream that is declared but never read.
  Stream* find(const ReplayLine& line);

  const driver::Query& query_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<std::unique_ptr<runtime::Source>> tables_;
  std::vector<runtime::Source*> sources_;
};

}  // namespace tenon::job
