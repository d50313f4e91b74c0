#pragma once

#include "driver/query.h"
#include "job/spec/supervisor.h"

namespace tenon::job {

/// A column that is inferred as TIMESTAMP_NS loses the offsets of its values. This warns where the
/// query would take those times in UTC for times on some other clock.
void warn_of_lost_zones(const driver::Query& query, Supervisor& supervisor);

}  // namespace tenon::job
