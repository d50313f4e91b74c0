#pragma once

#include <cstdint>
#include <span>

#include "common/column.h"
#include "runtime/table/row_store.h"

/// Copying chosen values to the end of a column.
namespace tenon::runtime {

/// Rows `ids` of a window of `window_rows` rows that begins at row `begin` of `column`.
void gather_column(ColumnBuilder& target, const Column& column, size_t begin, size_t window_rows,
                   std::span<const uint32_t> ids);

/// A field of stored rows.
void gather_field(ColumnBuilder& target, const RowStore& rows, const RowField& field, bool nullable,
                  std::span<const uint32_t> ids);

void append_values(ColumnBuilder& target, Storage storage, const ValueArray& values,
                   uint32_t count);

/// An entry of computed Bytes, which is empty for NULL.
inline std::string_view text_in(const ValueArray& values, size_t index) {
  return values.valid[index] == 0 ? std::string_view()
                                  : load<Datum>(values.values + (index * sizeof(Datum))).bytes();
}

/// Entry `index` of `values`.
Value value_in(const ValueArray& values, const Type& type, uint32_t index);

}  // namespace tenon::runtime
