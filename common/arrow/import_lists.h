#pragma once

#include <optional>

#include "common/arrow/field_layout.h"
#include "common/column.h"

namespace tenon::arrow_c {

/// Imports lists whose elements lie side by side and are never NULL, with one copy for each list.
/// Gives nothing for any other array, or if the rows would take more than `most_bytes`.
std::optional<Column> import_flat_lists(const FieldLayout& layout, const ArrowArray& array,
                                        size_t begin, size_t rows, size_t most_bytes);

}  // namespace tenon::arrow_c
