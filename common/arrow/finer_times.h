#pragma once

#include <functional>
#include <optional>

#include "common/arrow/import.h"

/// Many writers store every time in nanoseconds, so only the values can tell whether a column
/// needs a TIMESTAMP_NS.
namespace tenon::arrow_c {

/// The field's `type` with a TIMESTAMP_NS for each part in nanoseconds; nothing if it has none.
std::optional<Type> type_with_nanos(const ArrowSchema& field, const Type& type);

/// Whether microseconds cannot hold the column. `next` gives null after its last array.
bool has_finer_times(const ArrowSchema& schema, const Field& column,
                     const std::function<SharedArray()>& next);

}  // namespace tenon::arrow_c
