#pragma once

#include <functional>

#include "job/inputs/bound_job.h"
#include "job/run.h"
#include "job/status/board.h"

namespace tenon::job {

/// One run, from the checks before it to its last checkpoint. `on_checkpoint` hears of each that
/// has become durable.
Outcome run_once(BoundJob& job, Board& board, std::function<void()> on_checkpoint);

}  // namespace tenon::job
