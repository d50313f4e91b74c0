#pragma once

#include <memory>

#include "connectors/input.h"
#include "connectors/postgres/settings.h"

namespace tenon::io::postgres {

/// A snapshot and then its changes. The streams of a database that a job starts with share both.
std::unique_ptr<runtime::Source> follow_table(const Settings& settings, const ReadRequest& request);

}  // namespace tenon::io::postgres
