#pragma once

#include <cstdint>
#include <optional>

#include "connectors/input.h"
#include "connectors/kafka/partitions.h"
#include "connectors/kafka/watch.h"

namespace tenon::io::kafka {

/// Where a source begins to read.
struct Start {
  /// The request's position, unless it is given up.
  std::optional<Position> resumed;
  /// What was stored must be dropped, since all is read again.
  bool reloads = false;
  /// To be thrown at the first read, since a side that is whole in the checkpoint is never read.
  std::optional<Error> failure;
};

/// Throws error[checkpoint] if the request's position is not one of this topic.
std::optional<Position> resumed_position(const Watch& watch, const ReadRequest& request);

/// Adds every partition of the topic to `partitions`, with the end of its history.
Start find_start(Watch& watch, const ReadRequest& request, Partitions& partitions);

}  // namespace tenon::io::kafka
