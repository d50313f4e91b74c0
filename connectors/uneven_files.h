#pragma once

#include <cstddef>
#include <string_view>

#include "common/column.h"
#include "connectors/warnings.h"

/// For the files of one input that do not all have the same columns.
namespace tenon::io {

/// A column with `value` in each row.
Column repeated(const Value& value, size_t rows);

/// For a column of the file `path` that the inferred ones lack.
void warn_of_later_column(Warnings& warnings, std::string_view path, std::string_view column);

inline constexpr std::string_view kUnionHint =
    "if the files differ in their columns, say WITH (union_by_name = true)";

}  // namespace tenon::io
