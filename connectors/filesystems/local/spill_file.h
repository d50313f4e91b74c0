#pragma once

#include "runtime/events/reports.h"

namespace tenon::io {

/// A file in `$TMPDIR` that has no name, so that even a process which is killed leaves nothing.
std::unique_ptr<runtime::SpillFile> open_spill_file();

}  // namespace tenon::io
