#pragma once

#include <memory>

#include "binder/bound_query.h"
#include "runtime/events/source.h"

namespace tenon::driver {

/// The rows that INSERT or VALUES gives a relation, as a bounded source.
std::unique_ptr<runtime::Source> open_script_rows(const bound::Query& query, size_t relation);

}  // namespace tenon::driver
