#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tenon::frontend {

/// The last `memory_limit` that a script sets, from its tokens alone: the limit holds for parsing
/// too, and SETTINGS come at the very end. What is malformed is left for later stages to report.
std::optional<uint64_t> find_memory_limit(std::string_view sql);

}  // namespace tenon::frontend
