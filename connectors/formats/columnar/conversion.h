#pragma once

#include <functional>
#include <optional>

#include "common/arena.h"
#include "common/value.h"

namespace tenon::io {

/// Gives a file's value as the declared type, or nothing if it does not fit. Bytes point into the
/// value or into the arena.
using Conversion = std::function<std::optional<Datum>(Datum, Arena&)>;

/// Empty if no value of `from` can be read as `to`. Unlike a cast, a conversion between typed
/// values loses nothing, except by rounding to FLOAT or DOUBLE. Text is read as in a CSV file.
Conversion find_conversion(const Type& from, const Type& to);

}  // namespace tenon::io
