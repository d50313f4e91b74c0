#pragma once

#include <optional>
#include <string_view>

#include "common/type.h"

namespace tenon::job {

/// The type that SQL declares by this name, if there is one.
std::optional<Type> declared_type(std::string_view name);

/// Whether a checkpoint's list of a relation's columns ends where `rest` begins.
bool is_end_of_columns(std::string_view rest);

/// Reads such a list, as in `id BIGINT, first name VARCHAR)`. Names are not quoted there.
std::optional<Schema> read_printed_columns(std::string_view rest);

}  // namespace tenon::job
