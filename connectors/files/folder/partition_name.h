#pragma once

#include <optional>
#include <string>

#include "common/value.h"

namespace tenon::io {

/// `column=value`, the name of a partition's folder. It is one part of a path and is not hidden,
/// whatever the column is called and holds. Throws error[limit] if no file system could hold it.
std::string partition_name(const Field& column, std::optional<Datum> value);

}  // namespace tenon::io
