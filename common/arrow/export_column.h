#pragma once

#include <cstddef>

#include "common/arrow/exported_array.h"
#include "common/arrow/format.h"
#include "common/column.h"

namespace tenon::arrow_c {

/// Fills `out` with `rows` values of `type`, laid out as `format` says.
void export_column(const Type& type, const Format& format, Column column, size_t rows,
                   ExportedArray& out);

/// The part of `export_column` that is particular to types with children.
void export_children(const NestedType& type, const Format& format, const Column& column,
                     size_t rows, ExportedArray& out);

}  // namespace tenon::arrow_c
