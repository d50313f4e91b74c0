#pragma once

#include <vector>

#include "common/column.h"
#include "runtime/exec/executor.h"

namespace tenon::runtime {

/// Turns finished frames into batches of output.
///
/// While every driving row has come out exactly once, driving columns are not copied: the batch
/// will share them with the input.
class OutputWriter {
 public:
  OutputWriter(const RouteCode& code, const TableSet& tables, const Thresholds& thresholds);

  size_t rows() const { return rows_; }
  /// Whether it holds `batches` times as much as a batch should.
  bool is_full(size_t batches = 1) const;

  /// `rows_to_come` is a guess at how many rows this batch will get.
  void append(Executor& executor, const Frame& frame, const Batch& input, size_t begin,
              uint32_t window_rows, size_t rows_to_come);
  void truncate(size_t rows);
  Batch finish(const Batch& input);

 private:
  void stop_sharing(const Batch& input, size_t expected_rows);

  const RouteCode& code_;
  const TableSet& tables_;
  const Thresholds& thresholds_;
  std::vector<ColumnBuilder> builders_;
  Buffer computed_;
  size_t rows_ = 0;
  /// The output is the input's rows from here on, if it is.
  std::optional<size_t> shared_from_;
};

}  // namespace tenon::runtime
