#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/type.h"

namespace tenon::io::debezium {

/// For a date, time or length of time in one of Debezium's ISO 8601 forms that SQL does not read
/// as `type`, or reads as something else: the same in SQL's words.
std::optional<std::string> respell_iso(std::string_view text, const Type& type);

}  // namespace tenon::io::debezium
