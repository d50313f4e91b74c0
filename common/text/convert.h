#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "common/arena.h"
#include "common/value.h"

/// Values to and from text, exactly as DuckDB's casts to and from VARCHAR.
namespace tenon {

/// The longest text of a fixed-width value.
inline constexpr size_t kLongestFixedText = 96;

/// Writes a fixed-width value at `out`, which has room for kLongestFixedText. Returns the end.
char* format_fixed(const Type& type, Datum value, char* out);

/// Any value as text.
std::string format_value(const Type& type, Datum value);

/// What SQL sees of a LOOSE_JSON: a string without its quotes, and any other value as it is.
std::string_view loose_text(std::string_view json, Arena& arena);

/// Reads a value of any type but Nested, or nothing if DuckDB's cast fails. Bytes point into
/// `text` or `arena`.
std::optional<Datum> parse_value(const Type& type, std::string_view text, Arena& arena);

}  // namespace tenon
