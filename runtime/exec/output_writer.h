#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/exec/output_column.h"

namespace tenon::runtime {

/// Turns finished frames into one batch of output at a time.
///
/// While every driving row has come out exactly once, driving columns are not copied: the batch
/// will share them with the input.
class OutputWriter {
 public:
  /// `dictionaries` has an entry for each output, as OutputColumn takes it.
  OutputWriter(const RouteCode& code, const TableSet& tables, const Options& options,
               std::span<const std::optional<Column>> dictionaries);

  /// Comes before the first tuples of each batch are counted or added.
  void begin(const WindowRows& window);

  size_t rows() const { return rows_; }
  /// What a row takes, without the text of its strings.
  size_t row_bytes() const { return row_bytes_; }
  /// With and without the columns that it shares with the input.
  size_t bytes(const Batch& input) const;
  size_t copied_bytes() const;

  /// How many of the first `count` tuples have at most `bytes` together, but at least one.
  uint32_t count_fitting(const Tuples& tuples, uint32_t count, size_t bytes) const;
  void append(const Tuples& tuples, uint32_t count, size_t expected_rows);
  /// It also mends an `append` that threw.
  void truncate(size_t rows);
  /// The batch's memory is no longer in the budget, as a host may keep it.
  Batch finish(const Batch& input);

 private:
  bool is_shared(const OutputColumn& column) const { return shared_from_ && column.can_share(); }
  void stop_sharing(const Batch& input, size_t expected_rows);
  void expect_text(OutputColumn& column, size_t expected_rows) const;

  const Thresholds& thresholds_;
  std::vector<OutputColumn> columns_;
  Caching caching_ = Caching::Cached;
  size_t row_bytes_ = 0;
  size_t rows_ = 0;
  /// The output is the input's rows from here on, if it is.
  std::optional<size_t> shared_from_;
};

}  // namespace tenon::runtime
