#include "runtime/exec/output_writer.h"

#include <algorithm>

#include "runtime/exec/gather.h"

namespace tenon::runtime {
namespace {

using From = OutputCode::From;

}  // namespace

OutputWriter::OutputWriter(const RouteCode& code, const TableSet& tables,
                           const Thresholds& thresholds)
    : code_(code),
      tables_(tables),
      thresholds_(thresholds),
      computed_(code.computed * sizeof(ValueArray)) {
  for (const OutputCode& output : code.outputs) {
    builders_.emplace_back(output.storage);
  }
}

bool OutputWriter::is_full(size_t batches) const {
  size_t bytes = 0;
  for (const ColumnBuilder& builder : builders_) {
    bytes += builder.value_bytes();
  }
  return rows_ >= batches * thresholds_.batch_rows || bytes >= batches * thresholds_.batch_bytes;
}

void OutputWriter::append(Executor& executor, const Frame& frame, const Batch& input, size_t begin,
                          uint32_t window_rows, size_t rows_to_come) {
  uint32_t count = frame.count;
  if (code_.project != nullptr) {
    executor.last_call().values = computed_.data<ValueArray>();
    count = executor.finish(code_.project, frame);
  }
  const size_t most_rows = std::min(thresholds_.batch_rows,
                                    thresholds_.batch_bytes / sizeof(uint64_t) / builders_.size()) +
                           kFrame;
  const size_t expected_rows = std::min(rows_ + rows_to_come, most_rows);
  if (rows_ == 0) {
    shared_from_ = begin;
  }
  if (shared_from_ && !(frame.is_dense() && begin == *shared_from_ + rows_)) {
    stop_sharing(input, expected_rows);
  }

  for (size_t index = 0; index < builders_.size(); ++index) {
    const OutputCode& output = code_.outputs[index];
    ColumnBuilder& builder = builders_[index];
    if (output.from == From::Driving) {
      if (!shared_from_) {
        gather_column(builder, input.columns[output.index], begin, window_rows,
                      {frame.ids[0], count});
      }
      continue;
    }
    builder.reserve(expected_rows);
    if (output.from == From::Computed) {
      append_values(builder, output.storage, computed_.data<ValueArray>()[output.index], count);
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
  for (ColumnBuilder& builder : builders_) {
    builder.truncate(std::min(rows, builder.size()));
  }
  rows_ = rows;
}

Batch OutputWriter::finish(const Batch& input) {
  Batch batch{.rows = std::exchange(rows_, 0)};
  if (batch.rows == 0) {
    return batch;
  }
  batch.columns.reserve(builders_.size());
  for (size_t index = 0; index < builders_.size(); ++index) {
    const OutputCode& output = code_.outputs[index];
    const bool is_shared = shared_from_ && output.from == From::Driving;
    batch.columns.push_back(is_shared ? input.columns[output.index].from(*shared_from_)
                                      : builders_[index].finish());
  }
  return batch;
}

}  // namespace tenon::runtime
