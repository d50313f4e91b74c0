#pragma once

#include <optional>
#include <string_view>

#include "common/arena.h"

/// Base64 as in RFC 4648, with its padding and without line breaks. Results lie in the arena.
namespace tenon {

std::string_view format_base64(std::string_view bytes, Arena& arena);
std::optional<std::string_view> parse_base64(std::string_view text, Arena& arena);

}  // namespace tenon
