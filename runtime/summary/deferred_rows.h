#pragma once

#include "runtime/summary/grouper.h"
#include "runtime/summary/sorter.h"

namespace tenon::runtime {

/// The rows of one DeferredCode.
class DeferredRows {
 public:
  DeferredRows(const DeferredCode& code, Workspace& workspace);

  /// `groups` has an entry for each of `rows`, and only those in `kept` have a group.
  void take(const Batch& rows, const uint32_t* groups, std::span<const uint32_t> kept);
  /// Makes the states of the groups from `begin` on whole, and says up to which, at most `end`.
  /// Earlier groups must have been given: what their states kept is let go.
  size_t fold(const GroupTable& table, size_t begin, size_t end);

  void save(CheckpointWriter& writer) const;
  void restore(CheckpointReader& reader);

 private:
  void fold_rows(const GroupTable& table, const Batch& rows);

  const DeferredCode& code_;
  std::optional<Grouper> distinct_;
  std::optional<Sorter> sorter_;
  /// Sorted rows that are yet to be folded.
  Batch ahead_;
  /// The groups before this one are whole.
  size_t whole_ = 0;
  CallContext context_;
  FoldInput input_;
};

}  // namespace tenon::runtime
