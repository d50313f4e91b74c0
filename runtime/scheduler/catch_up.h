#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/events/port.h"
#include "runtime/events/source.h"

namespace tenon::runtime {

/// Keeps a driving row back until each build source has given all that it held when that row was
/// read. A source has one look under way at a time, which serves every row that was read before it.
class CatchUp {
 public:
  /// It ignores a port that does not catch up, and a source that cannot lag.
  void add(const Port& port, Source& source);
  bool empty() const { return sides_.empty(); }

  /// For rows that have just been read.
  uint64_t ticket() { return ++tickets_; }
  /// Ends the looks that are complete, and begins those that are wanted. Returns a warning for each
  /// source that is no longer waited for.
  std::vector<std::string> advance(int64_t now);

  /// Whether the rows of a ticket may be joined. Those of ticket 0 always may.
  bool clears(uint64_t ticket) const { return blocker_of(ticket) == nullptr; }
  /// For a person, if they may not.
  std::string describe_wait(uint64_t ticket) const;
  /// When time alone may change something.
  std::optional<int64_t> due() const;

 private:
  struct Look {
    uint64_t ticket = 0;
    int64_t began = 0;
  };

  struct Side {
    Source* source = nullptr;
    std::string name;
    std::optional<int64_t> max_staleness;
    /// The last one that is complete, and the one under way.
    std::optional<Look> done;
    std::optional<Look> open;
    /// It is late, but within its `max_staleness`.
    bool is_excused = false;

    /// With `max_staleness`: how often it looks unasked, and how long it waits for an answer.
    int64_t beat() const;
    void finish_look();
  };

  const Side* blocker_of(uint64_t ticket) const;
  bool wants_look(const Side& side, int64_t now) const;

  std::vector<Side> sides_;
  uint64_t tickets_ = 0;
  int64_t now_ = 0;
};

}  // namespace tenon::runtime
