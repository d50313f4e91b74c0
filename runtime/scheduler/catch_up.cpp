#include "runtime/scheduler/catch_up.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "runtime/scheduler/clock.h"

namespace tenon::runtime {

int64_t CatchUp::Side::beat() const {
  return std::clamp(*max_staleness / 4, kMillisecond, kSecond);
}

void CatchUp::Side::finish_look() {
  if (open && source->has_caught_up()) {
    done = std::exchange(open, std::nullopt);
  }
}

void CatchUp::add(const Port& port, Source& source) {
  if (port.catches_up && source.may_lag()) {
    sides_.push_back({.source = &source, .name = port.name, .max_staleness = port.max_staleness});
  }
}

bool CatchUp::wants_look(const Side& side, int64_t now) const {
  // Without rows to ask for them, looks still tell how stale a side is when it falls out of reach.
  return !side.open && (side.done->ticket < tickets_ ||
                        (side.max_staleness && now - side.done->began >= side.beat()));
}

std::vector<std::string> CatchUp::advance(int64_t now) {
  now_ = now;
  std::vector<std::string> warnings;
  for (Side& side : sides_) {
    // The gate has just opened.
    side.done = side.done.value_or(Look{0, now});
    side.finish_look();
    if (wants_look(side, now)) {
      side.open = Look{tickets_, now};
      side.source->look();
      side.finish_look();
    }
    const bool is_excused = side.max_staleness && side.open &&
                            now - side.open->began >= side.beat() &&
                            now - side.done->began <= *side.max_staleness;
    if (!std::exchange(side.is_excused, is_excused) && is_excused) {
      warnings.push_back(fmt::format(
          "{} has not caught up; rows meet it as it is for as long as max_staleness allows",
          side.name));
    }
  }
  return warnings;
}

const CatchUp::Side* CatchUp::blocker_of(uint64_t ticket) const {
  const auto blocker = std::ranges::find_if(sides_, [&](const Side& side) {
    return side.done.value_or(Look{}).ticket < ticket && !side.is_excused;
  });
  return blocker == sides_.end() ? nullptr : &*blocker;
}

std::string CatchUp::describe_wait(uint64_t ticket) const {
  const Side& side = *blocker_of(ticket);
  const std::string hindrance = side.source->hindrance();
  return fmt::format("{} to catch up{}{}{}", side.name, hindrance.empty() ? "" : ": ", hindrance,
                     side.max_staleness ? "; it is past its max_staleness"
                                        : "; max_staleness would let the job go on");
}

std::optional<int64_t> CatchUp::due() const {
  std::optional<int64_t> next;
  for (const Side& side : sides_) {
    const std::optional<Look> last = side.open ? side.open : side.done;
    if (side.max_staleness && last && last->began + side.beat() > now_) {
      next = std::min(next.value_or(INT64_MAX), last->began + side.beat());
    }
  }
  return next;
}

}  // namespace tenon::runtime
