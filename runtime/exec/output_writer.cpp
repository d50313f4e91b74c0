#include "runtime/exec/output_writer.h"

#include <algorithm>

#include "common/invariant.h"
#include "runtime/exec/gather.h"

namespace tenon::runtime {
namespace {

using From = OutputCode::From;

[[gnu::optimize("O3")]] size_t longest_value(const int32_t* offsets, uint32_t rows) {
  int32_t longest = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    const int32_t size = offsets[row + 1] - offsets[row];
    longest = size > longest ? size : longest;
  }
  return longest;
}

}  // namespace

OutputWriter::OutputWriter(const RouteCode& code, const TableSet& tables)
    : code_(code), tables_(tables) {
  for (const OutputCode& output : code.outputs) {
    builders_.emplace_back(output.storage);
    row_bytes_ += std::max(size_of(output.storage), sizeof(int32_t));
    if (output.storage == Storage::Bytes) {
      strings_.push_back(output);
    }
  }
}

size_t OutputWriter::copied_bytes() const {
  size_t bytes = 0;
  for (size_t index = 0; index < builders_.size(); ++index) {
    // Beside its value, a row has a byte of validity, and a string an offset.
    const size_t extra = code_.outputs[index].storage == Storage::Bytes ? 1 + sizeof(int32_t) : 1;
    bytes += builders_[index].value_bytes() + (builders_[index].size() * extra);
  }
  return bytes;
}

size_t OutputWriter::bytes(const Batch& input) const {
  size_t bytes = rows_ * row_bytes_;
  for (size_t index = 0; index < builders_.size() && !strings_.empty(); ++index) {
    const OutputCode& output = code_.outputs[index];
    if (output.storage == Storage::Bytes && is_shared(output)) {
      const int32_t* const offsets = input.columns[output.index].offsets + *shared_from_;
      bytes += offsets[rows_] - offsets[0];
    } else if (output.storage == Storage::Bytes) {
      bytes += builders_[index].value_bytes();
    }
  }
  return bytes;
}

size_t OutputWriter::text_at(const OutputCode& output, const Tuples& tuples, uint32_t tuple) const {
  if (output.from == From::Driving) {
    const size_t row = tuples.window.begin + tuples.frame.ids[0][tuple];
    return tuples.window.batch().columns[output.index].bytes_at(row).size();
  }
  if (output.from == From::Computed) {
    return text_in(tuples.computed[output.index], tuple).size();
  }
  const RowStore& rows = tables_.tables[output.side]->rows();
  const char* const row = rows.at(tuples.frame.ids[output.side + 1][tuple]);
  return string_in(row + rows.layout().fields[output.index].offset).size();
}

size_t OutputWriter::most_text(const OutputCode& output, const Tuples& tuples,
                               uint32_t count) const {
  if (output.from == From::Table) {
    return count * tables_.tables[output.side]->rows().longest_string();
  }
  if (output.from == From::Driving) {
    const WindowRows& window = tuples.window;
    const int32_t* const offsets = window.batch().columns[output.index].offsets + window.begin;
    return tuples.frame.is_dense() ? offsets[count] - offsets[0]
                                   : count * longest_value(offsets, window.count);
  }
  size_t bytes = 0;
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    bytes += text_in(tuples.computed[output.index], tuple).size();
  }
  return bytes;
}

uint32_t OutputWriter::count_fitting(const Tuples& tuples, uint32_t count, size_t bytes) const {
  size_t most = count * row_bytes_;
  for (const OutputCode& output : strings_) {
    most += most_text(output, tuples, count);
  }
  if (most <= bytes) [[likely]] {
    return count;
  }
  size_t total = 0;
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    total += row_bytes_;
    for (const OutputCode& output : strings_) {
      total += text_at(output, tuples, tuple);
    }
    if (total > bytes) {
      return std::max(tuple, 1U);
    }
  }
  return count;
}

void OutputWriter::append(const Tuples& tuples, uint32_t count, size_t expected_rows) {
  const auto& [window, frame, computed] = tuples;
  if (rows_ == 0) {
    shared_from_ = window.begin;
  }
  if (shared_from_ && !(frame.is_dense() && window.begin == *shared_from_ + rows_)) {
    stop_sharing(window.batch(), expected_rows);
  }

  for (size_t index = 0; index < builders_.size(); ++index) {
    const OutputCode& output = code_.outputs[index];
    ColumnBuilder& builder = builders_[index];
    if (is_shared(output)) {
      continue;
    }
    builder.reserve(expected_rows);
    if (output.from == From::Driving) {
      gather_column(builder, window.batch().columns[output.index], window.begin, window.count,
                    {frame.ids[0], count});
    } else if (output.from == From::Computed) {
      append_values(builder, output.storage, computed[output.index], count);
    } else {
      const Table& table = *tables_.tables[output.side];
      const RowField& field = table.rows().layout().fields[output.index];
      gather_field(builder, table.rows(), field, output.may_miss || table.may_hold_null(field),
                   {frame.ids[output.side + 1], count});
    }
  }
  rows_ += count;
}

void OutputWriter::stop_sharing(const Batch& input, size_t expected_rows) {
  for (size_t index = 0; index < builders_.size(); ++index) {
    if (code_.outputs[index].from != From::Driving) {
      continue;
    }
    builders_[index].reserve(expected_rows);
    for (size_t done = 0; done < rows_; done += kFrame) {
      const size_t count = std::min<size_t>(kFrame, rows_ - done);
      gather_column(builders_[index], input.columns[code_.outputs[index].index],
                    *shared_from_ + done, count, {kInOrder.data(), count});
    }
  }
  shared_from_.reset();
}

void OutputWriter::truncate(size_t rows) {
  invariant(rows <= rows_, "output is cut to rows that it has");
  for (size_t index = 0; index < builders_.size(); ++index) {
    if (rows == 0 || is_shared(code_.outputs[index])) {
      builders_[index] = ColumnBuilder(code_.outputs[index].storage);
    } else {
      builders_[index].truncate(rows);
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
  batch.columns.reserve(builders_.size());
  for (size_t index = 0; index < builders_.size(); ++index) {
    const OutputCode& output = code_.outputs[index];
    ColumnBuilder& builder = builders_[index];
    invariant(builder.size() == (is_shared(output) ? 0 : batch.rows), "every column has each row");
    builder.leave_budget();
    batch.columns.push_back(is_shared(output) ? input.columns[output.index].from(*shared_from_)
                                              : builder.finish());
  }
  return batch;
}

}  // namespace tenon::runtime
