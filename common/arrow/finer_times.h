#pragma once

#include <functional>

#include "common/arrow/import.h"

/// Many writers store every time in nanoseconds, so only the values can tell whether a column
/// needs to be a TIMESTAMP_NS.
namespace tenon::arrow_c {

bool is_in_nanos(const ArrowSchema& field);

/// Whether such a column has digits past the microsecond. `next` gives null after its last array.
bool has_finer_times(const ArrowSchema& schema, const std::string& column,
                     const std::function<SharedArray()>& next);

}  // namespace tenon::arrow_c
