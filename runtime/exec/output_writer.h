#pragma once

#include <optional>
#include <vector>

#include "common/column.h"
#include "runtime/exec/sink.h"
#include "runtime/table/table_set.h"

namespace tenon::runtime {

/// Turns finished frames into one batch of output at a time.
///
/// While every driving row has come out exactly once, driving columns are not copied: the batch
/// will share them with the input.
class OutputWriter {
 public:
  /// A frame, and the values that were computed for it.
  struct Tuples {
    const WindowRows& window;
    const Frame& frame;
    const ValueArray* computed;
  };

  OutputWriter(const RouteCode& code, const TableSet& tables);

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
  bool is_shared(const OutputCode& output) const {
    return shared_from_ && output.from == OutputCode::From::Driving;
  }
  /// No less than the text of a column in the first `count` tuples, and quick to find.
  size_t most_text(const OutputCode& output, const Tuples& tuples, uint32_t count) const;
  size_t text_at(const OutputCode& output, const Tuples& tuples, uint32_t tuple) const;
  void stop_sharing(const Batch& input, size_t expected_rows);

  const RouteCode& code_;
  const TableSet& tables_;
  std::vector<ColumnBuilder> builders_;
  std::vector<OutputCode> strings_;
  size_t row_bytes_ = 0;
  size_t rows_ = 0;
  /// The output is the input's rows from here on, if it is.
  std::optional<size_t> shared_from_;
};

}  // namespace tenon::runtime
