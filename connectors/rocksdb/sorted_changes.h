#pragma once

#include <functional>

#include "runtime/events/store.h"

namespace tenon::io {

/// Calls `visit` with the last change of each key, in the order of the keys.
void visit_sorted(const runtime::Changes& changes,
                  const std::function<void(const runtime::Changes::Change&)>& visit);

}  // namespace tenon::io
