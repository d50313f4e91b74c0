#include "connectors/kafka/start.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace tenon::io::kafka {
namespace {

bool is_behind(const Position& position, const std::vector<int64_t>& ends) {
  return std::ranges::any_of(position.marks, [&](const auto& entry) {
    return std::cmp_less(entry.first, ends.size()) && entry.second.next < ends[entry.first];
  });
}

/// Compaction keeps a tombstone only for a time. A row whose tombstone has gone would stay for
/// ever.
bool may_have_missed_deletes(Client& client, const Position& position) {
  const std::optional<int64_t> kept = tombstone_milliseconds(client);
  // One second more, since the time was rounded down.
  return kept && seconds_since_1970() + 1 - position.complete_at > *kept / 1000;
}

Error gone_offset(const Client& client, int32_t partition, int64_t next, int64_t first,
                  int64_t end) {
  return {ErrorKind::Checkpoint,
          fmt::format("cannot resume: offset {} of partition {} of {} no longer exists; "
                      "the partition now begins at {} and ends at {}",
                      next, partition, client.subject(), first, end),
          {},
          "remove the checkpoint to start again from what the topic holds"};
}

}  // namespace

std::optional<Position> resumed_position(const Watch& watch, const ReadRequest& request) {
  if (!request.position) {
    return std::nullopt;
  }
  const Client& client = watch.client();
  std::optional<Position> position = Position::decode(*request.position);
  const char* hint = "remove the checkpoint to start again";
  if (!position || position->topic != client.endpoint().topic) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("cannot resume: the checkpoint was not taken on {}", client.subject()),
                {}, hint);
  }
  if (are_different_topics(position->topic_id, watch.facts().id)) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("cannot resume: {} was made anew since the checkpoint, so its offsets "
                            "no longer exist",
                            client.subject()),
                {}, hint);
  }
  return position;
}

Start find_start(Watch& watch, const ReadRequest& request, Partitions& partitions) {
  Start start{.resumed = resumed_position(watch, request)};
  Client& client = watch.client();
  const size_t count = watch.facts().partitions;
  const std::vector<int64_t> firsts =
      list_offsets(client, count, request.skip_history ? Edge::Stable : Edge::Start);
  const std::vector<int64_t> ends =
      request.skip_history ? firsts : list_offsets(client, count, Edge::End);

  start.reloads = start.resumed && request.role == Role::Build && !request.append_only &&
                  is_behind(*start.resumed, ends) &&
                  may_have_missed_deletes(client, *start.resumed);
  if (start.reloads) {
    start.resumed.reset();
    request.host.warn(
        fmt::format("{} is loaded again from its start: the checkpoint may be older than its "
                    "delete.retention.ms, and compaction may have removed deletes since",
                    client.subject()));
  }
  const std::optional<int64_t> time = start.resumed ? std::nullopt : client.endpoint().first_time;
  const std::vector<int64_t> sought = time ? offsets_at_time(client, count, *time) : firsts;
  for (int32_t partition = 0; std::cmp_less(partition, count); ++partition) {
    const bool resumes = start.resumed && start.resumed->marks.contains(partition);
    const Position::Mark mark =
        resumes ? start.resumed->marks.at(partition) : Position::Mark{.next = sought[partition]};
    if (resumes && (mark.next < firsts[partition] || mark.next > ends[partition])) {
      start.failure = gone_offset(client, partition, mark.next, firsts[partition], ends[partition]);
    }
    partitions.add(partition, mark, ends[partition], steady_now());
    if (!resumes && !request.skip_history && mark.next == firsts[partition]) {
      partitions.begin_at_oldest(partition);
    }
  }
  return start;
}

}  // namespace tenon::io::kafka
