#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "runtime/events/source.h"

namespace tenon::runtime {

enum class Phase : uint8_t { Unheard, Loading, Loaded };

/// Decides whether driving rows may be read. A row that is probed before a side has loaded is lost
/// without a trace, so the gate is closed while that could happen. Each side only moves forward.
class Gate {
 public:
  struct Side {
    Phase phase = Phase::Unheard;
    /// Awaited even by a driving stream that has no history.
    bool always_awaited = false;
    /// Its load does not end with its history, but by `finish_load`.
    bool outlasts_history = false;
  };

  explicit Gate(std::vector<Side> sides = {}) : sides_(std::move(sides)) {}

  void hear_driving(EventKind event) {
    if (!driving_has_history_) {
      driving_has_history_ = event == EventKind::HistoryStart;
    }
  }

  void hear(size_t index, EventKind event) {
    Side& side = sides_[index];
    if (side.phase == Phase::Unheard) {
      side.phase = event == EventKind::HistoryStart ? Phase::Loading : Phase::Loaded;
    } else if (event == EventKind::End ||
               (event == EventKind::HistoryEnd && !side.outlasts_history)) {
      side.phase = Phase::Loaded;
    }
  }

  void finish_load(size_t index) { sides_[index].phase = Phase::Loaded; }

  /// The first side that keeps the gate closed.
  std::optional<size_t> awaited() const {
    for (size_t index = 0; index < sides_.size(); ++index) {
      const Side& side = sides_[index];
      const bool must_be_heard = side.always_awaited || driving_has_history_.value_or(false);
      if (side.phase == Phase::Loading || (side.phase == Phase::Unheard && must_be_heard)) {
        return index;
      }
    }
    return std::nullopt;
  }

  bool is_open() const { return !awaited(); }
  Phase phase(size_t index) const { return sides_[index].phase; }
  bool all_loaded() const {
    return std::ranges::all_of(sides_,
                               [](const Side& side) { return side.phase == Phase::Loaded; });
  }

 private:
  std::vector<Side> sides_;
  /// Unknown until its first event.
  std::optional<bool> driving_has_history_;
};

}  // namespace tenon::runtime
