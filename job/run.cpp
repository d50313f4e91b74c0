#include "job/run.h"

#include <optional>

#include <fmt/format.h>

#include "connectors/output.h"
#include "job/checkpoint/checkpointer.h"
#include "job/http/status_server.h"
#include "job/runner.h"

namespace tenon::job {
namespace {

/// How many transactions may be lost with no commit between them.
constexpr int kMostFailedStarts = 5;

/// The rows of a lost transaction have changed the engine's state, so all begins anew.
Outcome run_past_lost_transactions(const JobSpec& spec, Supervisor& supervisor, Board& board) {
  for (int failed_starts = 0;;) {
    try {
      BoundJob job(spec, supervisor);
      return run_once(job, board, [&] { failed_starts = 0; });
    } catch (const io::kafka::TransactionLost& lost) {
      if (++failed_starts == kMostFailedStarts || supervisor.wants_stop()) {
        throw Error(ErrorKind::Io, fmt::format("--output cannot commit: {}", lost.reason), {},
                    "nothing is lost: the next run goes on from the last commit");
      }
      supervisor.warn(fmt::format("{}: going on from the last commit", lost.reason), {});
      board.start_over();
    }
  }
}

}  // namespace

Outcome run(const JobSpec& spec, Supervisor& supervisor) {
  Board board;
  std::optional<StatusServer> server;
  if (!spec.listen.empty()) {
    supervisor.on_live();
    board.start_watching();
    server.emplace(spec.listen, [&board] { return board.snapshot(); });
    supervisor.inform("listening on " + server->url());
  }
  try {
    return run_past_lost_transactions(spec, supervisor, board);
  } catch (const runtime::Cancelled&) {
    return Outcome::Unfinished;
  } catch (const io::OutputStalled& stalled) {
    supervisor.warn(fmt::format("stopped with rows unwritten: nothing reads {}", stalled.name), {});
    return Outcome::Unfinished;
  }
}

}  // namespace tenon::job
