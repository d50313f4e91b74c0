#pragma once

#include <string>
#include <string_view>
#include <vector>

/// DuckDB also takes a comma before a closing bracket, `NaN`, `Infinity`, and numbers of any size.
namespace tenon {

/// Strict JSON, if `text` has no other fault. Those commas go, and each of those values becomes a
/// string that begins with one NUL. A string value that began with a NUL gets another.
std::string mend_json(std::string_view text);

/// The values of well-formed `text` that are no array and no object, as they are written.
std::vector<std::string_view> scalars_of_json(std::string_view text);

/// Appends well-formed `text` without its spaces and those commas, and else as it was written.
void append_compact_json(std::string_view text, std::string& out);

}  // namespace tenon
