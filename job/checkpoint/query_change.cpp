#include "job/checkpoint/query_change.h"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "connectors/postgres/position.h"
#include "job/spec/wording.h"

namespace tenon::job {
namespace {

std::string one_after_another(const std::vector<std::string>& steps) {
  return fmt::to_string(fmt::join(steps, "; "));
}

std::string slot_of(const std::optional<std::string>& position) {
  return io::postgres::slot_in(position.value_or(""));
}

}  // namespace

QueryChange::QueryChange(BoundJob& job, const runtime::Outline& then, const runtime::Outline& now,
                         Positions positions, const std::string& caveat)
    : job_(job), earlier_positions_(std::move(positions)) {
  std::vector<bool> readable(now.streams.size());
  for (size_t port = 0; port < readable.size(); ++port) {
    readable[port] = can_read_again(port);
  }
  succession_ = runtime::plan_succession(then, now, readable);
  if (!succession_.changes_nothing) {
    check_consent(caveat);
    check_new_streams();
  }
}

const bound::Relation& QueryChange::relation_of(size_t port) const {
  return job_.query.bound().relations[job_.query.ports()[port].relation];
}

bool QueryChange::has_no_file(size_t port) const {
  const io::Input* const input = job_.inputs.open(relation_of(port));
  return input != nullptr && !input->is_live() && input->files().empty();
}

/// A pipe that is read as `table(s)` is given anew to each run, as a table is.
bool QueryChange::can_read_again(size_t port) const {
  return job_.inputs.is_piped(relation_of(port)) ? job_.query.ports()[port].history_only
                                                 : !has_no_file(port);
}

void QueryChange::check_consent(const std::string& caveat) const {
  const JobSpec& spec = job_.spec;
  const std::string afresh = fmt::format("remove '{}' to start again", spec.checkpoint);
  if (!succession_.obstacle.empty()) {
    throw runtime::another_query_error(
        succession_.difference,
        fmt::format(
            "not even --accept-changes can go on, since {}; run the query that wrote it, or {}",
            succession_.obstacle, afresh));
  }
  const std::string steps = one_after_another(succession_.steps);
  const std::string losses = one_after_another(succession_.losses);
  if (!losses.empty() && !spec.accepts_losses) {
    throw runtime::another_query_error(
        succession_.difference,
        fmt::format("going on would lose rows, and so needs both --accept-changes and "
                    "--accept-losses. The job would then {}; {}{}. Or {}",
                    losses, steps, caveat, afresh));
  }
  if (!spec.accepts_changes) {
    throw runtime::another_query_error(
        succession_.difference,
        fmt::format("with --accept-changes the job would {}{}", steps, caveat));
  }
}

/// A job that is resumed takes missing files for finished ones, which those of a new stream are
/// not.
void QueryChange::check_new_streams() const {
  for (size_t port = 0; port < succession_.streams.size(); ++port) {
    if (succession_.streams[port].from || !has_no_file(port)) {
      continue;
    }
    const std::string message =
        fmt::format("the new stream \"{}\" has no file", printable(relation_of(port).name));
    if (!job_.spec.follow) {
      throw Error(ErrorKind::Io, message);
    }
    job_.supervisor.warn(message + " yet", {});
  }
}

std::vector<PortStart> QueryChange::starts() const {
  std::vector<PortStart> starts;
  starts.reserve(succession_.streams.size());
  for (const runtime::Succession::Stream& stream : succession_.streams) {
    starts.push_back({.position = stream.from ? earlier_positions_[*stream.from] : std::nullopt,
                      .is_read_again = stream.rows_before.has_value()});
  }
  return starts;
}

void QueryChange::announce(const Sources& sources) const {
  if (succession_.changes_nothing) {
    return;
  }
  job_.supervisor.warn(
      "the query has changed, and the job will " + one_after_another(succession_.steps), {});
  for (const std::string& loss : succession_.losses) {
    job_.supervisor.warn("rows are lost: the job will " + loss, {});
  }
  warn_of_slots(sources);
}

void QueryChange::warn_of_slots(const Sources& sources) const {
  std::set<std::string> slots;
  std::ranges::transform(earlier_positions_, std::inserter(slots, slots.end()), slot_of);
  slots.erase("");
  for (const runtime::Source* const source : sources.by_port) {
    slots.erase(slot_of(source->position()));
  }
  for (const std::string& slot : slots) {
    job_.supervisor.warn(
        fmt::format("the job no longer reads the slot {}, which still keeps its server's log",
                    slot),
        fmt::format("SELECT pg_drop_replication_slot('{}');", slot));
  }
}

void QueryChange::check_loads(const runtime::Engine& engine) const {
  const runtime::Outline now = engine.outline();
  for (size_t port = 0; port < now.streams.size(); ++port) {
    const runtime::Outline::Stream& stream = now.streams[port];
    const uint64_t before = succession_.streams[port].rows_before.value_or(0);
    // A snapshot is whole, although it has fewer rows than the changes that led to it.
    const Options& options = relation_of(port).options;
    const bool is_snapshot =
        options.contains("connector") && same_name(options.at("connector"), "postgres");
    if (stream.rows < before && !stream.gives_output && !is_snapshot) {
      job_.supervisor.warn(
          fmt::format("\"{}\" gave {} when it was read again, and had given {} before", stream.name,
                      counted(stream.rows, "row"), grouped(before)),
          "unless later rows had replaced those that are gone, its sides now lack them");
    }
  }
}

}  // namespace tenon::job
