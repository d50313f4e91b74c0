#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/nested_type.h"
#include "common/value.h"

namespace tenon {

/// An encoded value as DuckDB's `CAST(v AS VARCHAR)`: `{'id': 1, 'tags': [a, 'b,c']}`.
std::string format_nested(const NestedType& type, std::string_view encoded);

/// Appends a value of any type as JSON. Nothing stands for NULL. A STRUCT and a MAP are objects.
/// JSON has no number for NaN and the infinities, so they are the strings "NaN", "Infinity" and
/// "-Infinity". Whatever else is no number and no BOOLEAN is the string of its cast to VARCHAR.
void append_json(const Type& type, std::optional<Datum> value, std::string& out);

}  // namespace tenon
