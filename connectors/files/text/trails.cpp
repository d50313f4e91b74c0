#include "connectors/files/text/trails.h"

#include <utility>

namespace tenon::io {
namespace {

/// A writer goes on with the old file until it has opened the new one.
constexpr auto kQuiet = std::chrono::seconds(1);

}  // namespace

bool Trail::is_at_rest() const {
  return is_retired && (Clock::now() - changed_at >= kQuiet || !mark.status.is_fresh());
}

bool Trail::holds_up_others() {
  const ChunkReader& chunks = open->reader.chunks();
  if (!is_retired || chunks.finished() || chunks.held_bytes() == 0) {
    return false;
  }
  holding_since = holding_since.value_or(Clock::now());
  return Clock::now() - *holding_since < 2 * kQuiet;
}

Trail& Trails::add(Mark mark) {
  mark.number = next_number++;
  Trail& trail = all[mark.number];
  trail.mark = std::move(mark);
  save(trail);
  return trail;
}

void Trails::remove(Trail& trail) {
  if (trail.is_queued) {
    std::erase(queue, &trail);
  }
  const uint64_t number = trail.mark.number;
  marks.remove(number);
  all.erase(number);
}

void Trails::enqueue(Trail& trail) {
  if (!trail.mark.is_ignored && !std::exchange(trail.is_queued, true)) {
    queue.push_back(&trail);
  }
}

}  // namespace tenon::io
