#include "runtime/summary/columns.h"

#include "common/error.h"
#include "runtime/abi/frame.h"
#include "runtime/events/sizes.h"
#include "runtime/exec/kernel_call.h"

namespace tenon::runtime {
namespace {

Column copy_of_column(const Column& column, std::span<const uint32_t> rows) {
  ColumnBuilder copy(column.storage);
  copy.reserve(rows.size());
  if (column.storage == Storage::Bytes) {
    for (const uint32_t row : rows) {
      copy.append_bytes(column.bytes_at(row));
    }
  } else {
    with_width(column.storage, [&, values = copy.extend(rows.size())](auto width) {
      for (size_t index = 0; index < rows.size(); ++index) {
        std::memcpy(values + (index * width), column.values + (size_t{rows[index]} * width), width);
      }
    });
  }
  if (column.valid != nullptr) {
    std::ranges::transform(rows, copy.validity_of_last(rows.size()),
                           [&](uint32_t row) { return column.valid[row]; });
  }
  return copy.finish();
}

}  // namespace

Batch with_columns(const Batch& batch, std::span<const size_t> columns) {
  Batch chosen{.rows = batch.rows};
  chosen.columns.reserve(columns.size());
  for (const size_t column : columns) {
    chosen.columns.push_back(batch.columns[column]);
  }
  return chosen;
}

size_t rows_within(const Batch& batch, size_t begin, size_t most_rows, size_t most_bytes) {
  size_t rows = std::min(most_rows, batch.rows - begin);
  while (rows > 1 && value_bytes(batch, begin, rows) > most_bytes) {
    rows /= 2;
  }
  return rows;
}

Batch copy_of_rows(const Batch& batch, std::span<const uint32_t> rows) {
  Batch copy{.rows = rows.size()};
  copy.columns.reserve(batch.columns.size());
  for (const Column& column : batch.columns) {
    copy.columns.push_back(copy_of_column(column, rows));
  }
  return copy;
}

void append_range(ColumnBuilder& target, const Column& column, size_t begin, size_t end) {
  const size_t count = end - begin;
  if (column.storage == Storage::Bytes) {
    for (size_t row = begin; row < end; ++row) {
      target.append_bytes(column.bytes_at(row));
    }
  } else if (count > 0) {
    std::copy_n(column.from(begin).values, count * size_of(column.storage), target.extend(count));
  }
  if (column.valid != nullptr && count > 0) {
    std::copy_n(column.valid + begin, count, target.validity_of_last(count));
  }
}

Column column_over(Storage storage, const void* values) {
  return {.storage = storage, .values = static_cast<const char*>(values)};
}

const ColumnView* FoldInput::view(const Batch& batch) {
  if (batch.rows > kFrame && batch.rows > valid_rows_) {
    all_valid_.reserve(batch.rows, 0);
    std::memset(all_valid_.data(), 1, batch.rows);
    valid_rows_ = batch.rows;
  }
  const uint8_t* const all_valid =
      batch.rows > kFrame ? all_valid_.data<uint8_t>() : kAllValid.data();
  views_.clear();
  for (const Column& column : batch.columns) {
    views_.push_back({column.values, column.valid != nullptr ? column.valid : all_valid,
                      column.offsets, column.offsets != nullptr ? column.offsets[batch.rows] : 0});
  }
  return views_.data();
}

void run_kernel(FoldKernel kernel, FoldCall& call) {
  if (kernel(&call)) {
    return;
  }
  if (call.context->has_failed) {
    throw_failure(*call.context);
  }
  throw Error(ErrorKind::Trap, "overflow: a sum passes the range of HUGEINT");
}

}  // namespace tenon::runtime
