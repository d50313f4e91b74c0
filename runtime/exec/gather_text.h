#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "common/column.h"
#include "runtime/table/row_store.h"

/// Copying chosen strings to the end of a column, without their validity. No call takes more than a
/// frame.
namespace tenon::runtime {

/// Rows of a driving batch, which ascend.
class DrivingRows {
 public:
  /// `ids` count from row `begin` of a batch that has `rows`.
  DrivingRows(size_t begin, size_t rows, std::span<const uint32_t> ids)
      : begin(begin), rows(rows), ids(ids) {}

  /// Where each of their pieces begins, as `list_pieces` cuts them, and then their count. All
  /// columns share it.
  std::span<const uint32_t> pieces();

  const size_t begin;
  const size_t rows;
  const std::span<const uint32_t> ids;

 private:
  std::array<uint32_t, kFrame + 9> starts_;
  uint32_t count_ = 0;
};

/// The longest string of a column of offsets among the rows from `first` to `last`.
size_t longest_text(const Column& column, size_t first, size_t last);
/// The same of a column of views, among the rows `ids` from `begin` on.
size_t longest_view(const Column& column, size_t begin, std::span<const uint32_t> ids);

/// From a column in any form, to one of offsets.
void gather_driving_text(ColumnBuilder& target, const Column& column, DrivingRows& rows);
/// From a column of offsets, to views whose only buffer is its text.
void view_driving_text(ColumnBuilder& target, const Column& column, const DrivingRows& rows);

void gather_stored_text(ColumnBuilder& target, const RowStore& rows, const RowField& field,
                        std::span<const uint32_t> ids);

}  // namespace tenon::runtime
