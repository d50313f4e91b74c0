#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/checkpoint/outline.h"

namespace tenon::runtime {

/// What a query takes over from the checkpoint of another.
struct Succession {
  struct Stream {
    /// The earlier port whose place it keeps. Without one it is read from its start.
    std::optional<size_t> from;
    bool keeps_watermark = false;
    /// Set if the earlier query had it, and it is read again: the rows that it had given.
    std::optional<uint64_t> rows_before;
  };

  struct Side {
    /// The earlier side whose rows it takes.
    std::optional<size_t> from;
    /// For each column of that side, its place in the stream now, if it still has one.
    std::vector<std::optional<size_t>> columns;
  };

  /// The two queries give the same rows, and all state is kept. So nobody need be asked.
  bool changes_nothing = false;
  /// Otherwise one thing that differs.
  std::string difference;
  /// These are for a person, and each follows `the job will`.
  std::vector<std::string> steps;
  /// The steps by which rows that the job has read are lost to its output.
  std::vector<std::string> losses;
  /// Why it cannot go on at all, or empty.
  std::string obstacle;

  /// By the present ports and sides.
  std::vector<Stream> streams;
  std::vector<Side> sides;
  /// How many LIMITs the checkpoint counts for.
  size_t earlier_limits = 0;
  bool keeps_limits = false;
  bool keeps_summary = false;
  /// What the end of a stream had closed is gone, so it may have more rows.
  bool forgets_ends = false;
};

/// `can_read_again` has one for each stream of `now`.
Succession plan_succession(const Outline& then, const Outline& now,
                           const std::vector<bool>& can_read_again);

/// Says what differs.
Error another_query_error(const std::string& difference, std::string hint);

}  // namespace tenon::runtime
