#pragma once

#include <cstddef>

#include "common/arrow/field_layout.h"
#include "common/arrow/owned.h"
#include "common/column.h"

namespace tenon::arrow_c {

/// Imports `rows` rows of `array` from `begin` on; `batch` owns the array. It lowers `rows`, but
/// not to 0, if they hold too much text. For `is_carried`, see Importer::carry.
Column import_column(const FieldLayout& layout, const ArrowArray& array, const SharedArray& batch,
                     size_t begin, size_t& rows, bool is_carried);

}  // namespace tenon::arrow_c
