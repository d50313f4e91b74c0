#pragma once

#include <cstddef>
#include <string_view>

/// Questions about text. Those about long text run on the widest vectors that the CPU has.
namespace tenon::io {

/// The length of the longest prefix that is ASCII.
size_t ascii_prefix(std::string_view text);

/// Counts LF, CR and CRLF as one each.
size_t count_line_ends(std::string_view text);

bool is_utf8(std::string_view text);

constexpr bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}
constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}
constexpr bool is_space(char c) {
  return c == ' ' || c == '\t' || is_line_end(c);
}

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

/// Removes `prefix` if `text` begins with it.
constexpr bool eat(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

}  // namespace tenon::io
