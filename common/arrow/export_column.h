#pragma once

#include <cstddef>

#include "common/arrow/exported_array.h"
#include "common/arrow/format.h"
#include "common/column.h"

namespace tenon::arrow_c {

/// The items of a nested type leave as its first schema spelled them, but may have come in under
/// another. One that the spelling cannot hold is error[input], with this hint.
inline constexpr const char* kSpellingHint =
    "a nested column keeps the Arrow type of its first schema; declare the column in SQL, or give "
    "the widest schema first";

/// Fills `out` with `rows` values of `type`, laid out as `format` says.
void export_column(const Type& type, const Format& format, Column column, size_t rows,
                   ExportedArray& out);

/// The part of `export_column` that is particular to types with children.
void export_children(const NestedType& type, const Format& format, const Column& column,
                     size_t rows, ExportedArray& out);

}  // namespace tenon::arrow_c
