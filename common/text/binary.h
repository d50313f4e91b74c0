#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/arena.h"
#include "common/value.h"

/// UUIDs and BLOBs to and from text.
namespace tenon {

/// 32 hexadecimal digits, with hyphens anywhere, and perhaps in braces.
std::optional<UInt128> parse_uuid(std::string_view text);
/// Writes 36 characters, and returns their end.
char* format_uuid(UInt128 uuid, char* out);

/// ASCII, in which `\xNN` stands for any byte. The result lies in `arena`.
std::optional<std::string_view> parse_blob(std::string_view text, Arena& arena);
/// Two digits for each byte.
std::optional<std::string_view> parse_hex(std::string_view digits, Arena& arena);
std::string format_blob(std::string_view bytes);

}  // namespace tenon
