#pragma once

#include <string_view>

#include "common/error.h"

/// The messages on standard error: as text for a person, or as one JSON object a line.
namespace tenon::cli {

void log_as_json(bool is_json);
bool logs_as_json();
/// From now on a message in text says when it was written. The time ends its first line, since
/// programs look for the level at the start.
void log_times();

/// `sql` and `origin` are as for Error::render.
void log_error(const Error& error, std::string_view sql, std::string_view origin);
void warn(std::string_view message, std::string_view hint);
void note(std::string_view message);

}  // namespace tenon::cli
