#pragma once

#include "runtime/abi/summary_code.h"
#include "runtime/summary/record_order.h"

namespace tenon::runtime {

/// A stable sort. What outgrows the workspace goes to files as sorted runs, which are then merged.
class Sorter final : public Collector {
 public:
  /// Both arguments must outlive it.
  Sorter(const SortCode& code, Workspace& workspace);

  void take(const Batch& rows) override;
  std::optional<Batch> next() override;

  /// Before the first `next`, and only if it cannot spill.
  void save(CheckpointWriter& writer) const { held_.save(writer); }
  void restore(CheckpointReader& reader);

 private:
  void take_part(const Batch& rows);
  /// The first of the held records in order, as many as can be given.
  RecordLog sorted_copy(bool in_file);
  void keep_the_first();
  void write_run();
  void merge_last_runs(size_t count);
  void start_giving();
  const char* next_record();

  const SortCode& code_;
  Workspace& workspace_;
  std::vector<Storage> passed_;
  uint64_t most_;
  RecordLog held_;
  /// No row whose key is this one, or a later one, is among the first `most_`.
  std::optional<std::string> cutoff_;

  std::vector<RecordLog> runs_;
  /// For each run, how often its rows have been merged. It never rises from one to the next.
  std::vector<size_t> levels_;

  bool is_giving_ = false;
  uint64_t given_ = 0;
  Counted<OrderedRecord> ordered_;
  std::optional<RecordMerger> merger_;
};

}  // namespace tenon::runtime
