#pragma once

#include <memory>

#include <arrow/array/data.h>

/// The values that libparquet would write so that they cannot be read back rightly.
namespace tenon::io {

/// It leaves NaN out of a maximum, so a reader that looks for NaN would pass over the rows.
bool has_nan(const arrow::ArrayData& data);

/// It cannot read a list of a fixed size that is NULL, or that lies within a NULL.
bool has_missing_fixed_list(const arrow::ArrayData& data, bool is_within_null = false);

/// With every list of a fixed size as one of any size, which Parquet stores alike.
std::shared_ptr<arrow::Field> without_fixed_lists(const std::shared_ptr<arrow::Field>& field);

}  // namespace tenon::io
