#pragma once

#include <memory>

#include "connectors/input.h"
#include "connectors/postgres/settings.h"

namespace tenon::io::postgres {

/// The rows as of one snapshot, which the tables of a database share while their job starts.
std::unique_ptr<runtime::Source> read_table(const Settings& settings, const ReadRequest& request);

}  // namespace tenon::io::postgres
