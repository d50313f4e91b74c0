#pragma once

#include "common/counted.h"
#include "runtime/summary/columns.h"
#include "runtime/summary/group_table.h"
#include "runtime/summary/records.h"

namespace tenon::runtime {

class DeferredRows;
class Overflow;

/// GROUP BY. It gives the keys and then the results, in order of the groups' first appearance.
///
/// Once the workspace is full it takes no new group, and the rows of those overflow to files. So
/// the rows of a group are always folded into one state, in their order.
class Grouper final : public Collector {
 public:
  /// The code and the workspace must outlive it. At a `depth` above 0 it takes rows that have
  /// overflowed: these have their numbers as one more column, and so has what it gives.
  Grouper(const GroupCode& code, Workspace& workspace, size_t depth = 0);
  ~Grouper() override;

  void take(const Batch& rows) override;
  std::optional<Batch> next() override;

  /// Before the first `next`, and only if it cannot spill.
  void save(CheckpointWriter& writer) const;
  void restore(CheckpointReader& reader);

 private:
  void take_frame(const Batch& rows);
  void note_first_rows(const Batch& rows, std::span<const uint32_t> groups);
  size_t end_of_next_batch();
  Batch results_of(size_t begin, size_t end);
  void save_states(CheckpointWriter& writer, size_t group) const;
  void restore_keys(const Batch& keys);
  void restore_states(CheckpointReader& reader, size_t group);

  const GroupCode& code_;
  Workspace& workspace_;
  size_t depth_;
  std::optional<GroupTable> table_;
  CallContext context_;
  FoldInput input_;
  std::vector<std::unique_ptr<DeferredRows>> deferred_;
  std::unique_ptr<Overflow> overflow_;
  uint64_t rows_taken_ = 0;
  /// Above depth 0: for each group, the number of its first row.
  Counted<uint64_t> first_rows_;
  size_t groups_given_ = 0;
};

}  // namespace tenon::runtime
