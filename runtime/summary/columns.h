#pragma once

#include <span>

#include "common/column.h"
#include "common/ordering.h"
#include "runtime/abi/summary_code.h"

/// Loops over whole columns, which the operations share.
namespace tenon::runtime {

/// Calls `work` with a constant that has the width of a value of fixed size.
template <typename Work>
void with_width(Storage storage, const Work& work) {
  switch (size_of(storage)) {
    case 1:
      return work(std::integral_constant<size_t, 1>());
    case 2:
      return work(std::integral_constant<size_t, 2>());
    case 4:
      return work(std::integral_constant<size_t, 4>());
    case 8:
      return work(std::integral_constant<size_t, 8>());
    default:
      return work(std::integral_constant<size_t, 16>());
  }
}

inline bool is_true_at(const Column& column, size_t row) {
  return !column.is_null(row) && column.at<uint8_t>(row) != 0;
}

/// These share the columns of `batch`.
Batch with_columns(const Batch& batch, std::span<const size_t> columns);
/// How many rows from `begin` on, up to `most_rows`, have about `most_bytes`. At least one.
size_t rows_within(const Batch& batch, size_t begin, size_t most_rows, size_t most_bytes);

Batch copy_of_rows(const Batch& batch, std::span<const uint32_t> rows);
void append_range(ColumnBuilder& target, const Column& column, size_t begin, size_t end);
/// A column of fixed width that only borrows `values`.
Column column_over(Storage storage, const void* values);

/// For each row, bytes that order as the row does by `order`. Equal values give equal bytes, and no
/// key is the start of another.
Column sort_keys(const Batch& batch, const Schema& columns, std::span<const SortColumn> order);

/// A batch as the kernels of a FoldCall see it.
class FoldInput {
 public:
  const ColumnView* view(const Batch& batch);

 private:
  std::vector<ColumnView> views_;
  Buffer all_valid_;
  size_t valid_rows_ = 0;
};

/// Throws what made the kernel fail.
void run_kernel(FoldKernel kernel, FoldCall& call);

}  // namespace tenon::runtime
