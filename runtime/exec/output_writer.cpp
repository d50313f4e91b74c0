#include "runtime/exec/output_writer.h"

#include <algorithm>

#include "common/invariant.h"

namespace tenon::runtime {

OutputWriter::OutputWriter(const RouteCode& code, const TableSet& tables, const Options& options,
                           std::span<const std::optional<Column>> dictionaries)
    : thresholds_(options.thresholds) {
  columns_.reserve(code.outputs.size());
  for (const OutputCode& output : code.outputs) {
    const std::optional<Column>& dictionary = dictionaries[columns_.size()];
    columns_.emplace_back(output, tables, options.text_form, dictionary ? &*dictionary : nullptr);
  }
}

void OutputWriter::begin(const WindowRows& window) {
  shared_from_ = window.begin;
  caching_ = window.batch().rows >= thresholds_.uncached_rows ? Caching::Uncached : Caching::Cached;
  row_bytes_ = 0;
  for (OutputColumn& column : columns_) {
    column.begin(window.batch());
    row_bytes_ += column.row_bytes();
  }
}

size_t OutputWriter::copied_bytes() const {
  size_t bytes = 0;
  for (const OutputColumn& column : columns_) {
    // Beside its value, a row has a byte of validity, and a string an offset.
    const size_t extra = column.copies_text() ? 1 + sizeof(int32_t) : 1;
    bytes += column.builder().value_bytes() + (column.builder().size() * extra);
  }
  return bytes;
}

size_t OutputWriter::bytes(const Batch& input) const {
  size_t bytes = rows_ * row_bytes_;
  for (const OutputColumn& column : columns_) {
    if (column.copies_text() && is_shared(column)) {
      const int32_t* const offsets = column.source_in(input).offsets + *shared_from_;
      bytes += offsets[rows_] - offsets[0];
    } else if (column.copies_text()) {
      bytes += column.builder().value_bytes();
    }
  }
  return bytes;
}

uint32_t OutputWriter::count_fitting(const Tuples& tuples, uint32_t count, size_t bytes) const {
  size_t most = count * row_bytes_;
  for (const OutputColumn& column : columns_) {
    most += column.copies_text() && count > 0 ? column.most_text(tuples, count) : 0;
  }
  if (most <= bytes) [[likely]] {
    return count;
  }
  size_t total = 0;
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    total += row_bytes_;
    for (const OutputColumn& column : columns_) {
      total += column.copies_text() ? column.text_at(tuples, tuple) : 0;
    }
    if (total > bytes) {
      return std::max(tuple, 1U);
    }
  }
  return count;
}

void OutputWriter::append(const Tuples& tuples, uint32_t count, size_t expected_rows) {
  const auto& [window, frame, computed] = tuples;
  if (shared_from_ && !(frame.is_dense() && window.begin == *shared_from_ + rows_)) {
    stop_sharing(window.batch(), expected_rows);
  }
  DrivingRows driving(window.begin, window.batch().rows, {frame.ids[0], count});
  for (OutputColumn& column : columns_) {
    if (is_shared(column)) {
      continue;
    }
    column.builder().reserve(expected_rows);
    if (column.is_driving()) {
      column.append_driving(window.batch(), driving, caching_);
    } else {
      column.append(tuples, count, caching_);
    }
    if (rows_ == 0 && column.copies_text()) {
      expect_text(column, expected_rows);
    }
  }
  rows_ += count;
}

/// Judges by the rows so far, and a quarter more.
void OutputWriter::expect_text(OutputColumn& column, size_t expected_rows) const {
  ColumnBuilder& builder = column.builder();
  if (expected_rows > 2 * builder.size()) {
    const size_t bytes = builder.value_bytes() * expected_rows / builder.size();
    builder.expect_bytes(std::min(bytes + (bytes / 4), thresholds_.batch_bytes));
  }
}

void OutputWriter::stop_sharing(const Batch& input, size_t expected_rows) {
  for (size_t done = 0; done < rows_; done += kFrame) {
    const size_t count = std::min<size_t>(kFrame, rows_ - done);
    DrivingRows driving(*shared_from_ + done, input.rows, {kInOrder.data(), count});
    for (OutputColumn& column : columns_) {
      if (column.can_share()) {
        column.builder().reserve(expected_rows);
        column.append_driving(input, driving, caching_);
      }
    }
  }
  shared_from_.reset();
}

void OutputWriter::truncate(size_t rows) {
  invariant(rows <= rows_, "output is cut to rows that it has");
  finish_uncached_writes();
  for (OutputColumn& column : columns_) {
    if (rows == 0 || is_shared(column)) {
      column.clear();
    } else {
      column.builder().truncate(rows);
    }
    if (rows == 0) {
      column.end();
    }
  }
  rows_ = rows;
}

Batch OutputWriter::finish(const Batch& input) {
  const Account none;
  const AccountScope uncounted(none);
  Batch batch{.rows = std::exchange(rows_, 0)};
  invariant(!shared_from_ || *shared_from_ + batch.rows <= input.rows,
            "shared rows are the input's");
  if (caching_ == Caching::Uncached) {
    finish_uncached_writes();
  }
  batch.columns.reserve(columns_.size());
  for (OutputColumn& column : columns_) {
    invariant(column.builder().size() == (is_shared(column) ? 0 : batch.rows),
              "every column has each row");
    batch.columns.push_back(is_shared(column) ? column.source_in(input).from(*shared_from_)
                                              : column.finish());
    column.end();
  }
  return batch;
}

}  // namespace tenon::runtime
