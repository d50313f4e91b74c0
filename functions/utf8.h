#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/arena.h"

/// Text by code points. Nothing here reads out of bounds on invalid UTF-8.
namespace tenon::utf8 {

constexpr bool is_continuation(char byte) {
  return (static_cast<uint8_t>(byte) & 0xC0) == 0x80;
}

/// The bytes of the first code point; empty if `text` is.
inline std::string_view first(std::string_view text) {
  size_t size = text.empty() ? 0 : 1;
  while (size < text.size() && is_continuation(text[size])) {
    ++size;
  }
  return text.substr(0, size);
}

inline std::string_view last(std::string_view text) {
  size_t begin = text.empty() ? 0 : text.size() - 1;
  while (begin > 0 && is_continuation(text[begin])) {
    --begin;
  }
  return text.substr(begin);
}

inline std::string_view take_first(std::string_view& text) {
  const std::string_view character = first(text);
  text.remove_prefix(character.size());
  return character;
}

bool is_ascii(std::string_view text);
bool is_valid(std::string_view text);
int64_t length(std::string_view text);
/// The first `count` code points, or all of them.
std::string_view prefix(std::string_view text, int64_t count);

/// The first code point, or -1 if there is none.
int32_t decode(std::string_view text);
/// Empty if there is no such character.
std::string_view encode(int32_t code_point, Arena& arena);
bool is_space_separator(int32_t code_point);

std::string_view lower(std::string_view text, Arena& arena);
std::string_view upper(std::string_view text, Arena& arena);
/// Keeps each grapheme cluster whole.
std::string_view reverse(std::string_view text, Arena& arena);
std::string_view strip_accents(std::string_view text, Arena& arena);
std::string_view compose(std::string_view text, Arena& arena);

}  // namespace tenon::utf8
