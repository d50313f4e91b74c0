#pragma once

#include <memory>
#include <string>

#include "common/error.h"
#include "job/spec/supervisor.h"
#include "runtime/events/source.h"

namespace tenon::job {

/// A source that waits for its data, as the loading of a table needs. It tells the supervisor of a
/// long load, under `name`, and of a source that `is_whole` and yet has no rows.
std::unique_ptr<runtime::Source> as_table(std::unique_ptr<runtime::Source> source, std::string name,
                                          Supervisor& supervisor, bool is_whole);

/// A source whose history, if it has none of its own, is all that it gives: `table(s)` on a pipe.
std::unique_ptr<runtime::Source> as_history(std::unique_ptr<runtime::Source> source);

/// A source that throws `refusal` instead of giving a row.
std::unique_ptr<runtime::Source> as_closed(std::unique_ptr<runtime::Source> source, Error refusal);

}  // namespace tenon::job
