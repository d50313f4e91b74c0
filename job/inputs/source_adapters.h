#pragma once

#include <memory>
#include <string>

#include "common/error.h"
#include "runtime/events/source.h"

namespace tenon::cli {

/// A source that waits for its data, as the loading of a table needs. It tells the user of a long
/// load, under `name`.
std::unique_ptr<runtime::Source> as_table(std::unique_ptr<runtime::Source> source,
                                          std::string name);

/// A source whose history, if it has none of its own, is all that it gives: `table(s)` on a pipe.
std::unique_ptr<runtime::Source> as_history(std::unique_ptr<runtime::Source> source);

/// A source that throws `refusal` instead of giving a row.
std::unique_ptr<runtime::Source> as_closed(std::unique_ptr<runtime::Source> source, Error refusal);

}  // namespace tenon::cli
