#pragma once

#include "runtime/summary/collector.h"
#include "runtime/summary/frames.h"

namespace tenon::runtime {

/// An aggregate over the frames of one call, row after row.
///
/// A frame that only grows adds its new rows to one state. One whose start moves too is a suffix of
/// the rows before some middle, merged with the rows after it. Any other is folded anew.
class FrameFolder {
 public:
  FrameFolder(const Partitions& partitions, const WindowCallCode& call, const Options& options);

  /// It lasts until the next is asked for.
  std::optional<Datum> result_for(const Frames::Parts& frame);

 private:
  /// The first states; those of the suffixes follow.
  enum State : uint32_t { kRunning, kMerged, kFirstSuffix };

  char* state(size_t number) const { return states_.data() + (number * call_.stride); }
  void number_values(const Partitions& partitions);
  /// Forgets all, and makes room for this many suffixes.
  void start_over(size_t suffixes);
  bool counts(size_t row);
  void run(FoldKernel kernel, uint32_t source, uint32_t target);
  void flush(FoldKernel kernel);
  void add_rows(RowRange rows);
  void split_at_end(RowRange frame);
  State fold(RowRange frame);

  const WindowCallCode& call_;
  const Options& options_;
  const Batch& rows_;
  FoldInput input_;
  const ColumnView* columns_;
  CallContext context_;
  Buffer states_;
  /// The tuples of the next call of a kernel.
  std::vector<uint32_t> sources_;
  std::vector<uint32_t> targets_;

  /// The rows in the running state, and those before them that have suffixes.
  RowRange running_;
  RowRange suffixes_;
  std::optional<Frames::Parts> last_frame_;
  std::optional<Datum> last_result_;

  /// Under DISTINCT: for each row the number of its value, and for each value its last start.
  Counted<uint32_t> values_{Account::current()};
  Counted<uint64_t> counted_in_{Account::current()};
  uint64_t starts_ = 0;
};

}  // namespace tenon::runtime
