#pragma once

#include <string>

namespace tenon {

/// What changes when the system's tz database is updated, or another is chosen.
std::string zone_database_version();

}  // namespace tenon
