#pragma once

#include "common/column.h"

namespace tenon {

/// Whether the types differ, and `to` holds every value of `from` exactly.
bool widens(const Type& from, const Type& to);

/// Throws error[input] for a date that is too remote for a timestamp.
Column widened(const Column& column, size_t rows, const Type& from, const Type& to);

}  // namespace tenon
