#include "functions/utf8.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

#include <utf8proc.h>

namespace tenon::utf8 {
namespace {

constexpr size_t kLongestCharacter = 4;

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

char* write_character(int32_t code_point, char* out) {
  return out + utf8proc_encode_char(code_point, reinterpret_cast<utf8proc_uint8_t*>(out));
}

/// Maps each code point to one other. `From` is the first letter of the ASCII case that changes.
template <char From, auto Map>
std::string_view change_case(std::string_view text, Arena& arena) {
  if (is_ascii(text)) {
    char* out = arena.allocate(text.size());
    std::ranges::transform(text, out, [](char c) {
      return static_cast<char>(static_cast<uint8_t>(c - From) < 26 ? c ^ ('a' - 'A') : c);
    });
    return {out, text.size()};
  }
  // No character grows by more than half.
  char* const begin = arena.allocate(2 * text.size());
  char* out = begin;
  while (!text.empty()) {
    const std::string_view character = take_first(text);
    const int32_t code_point = decode(character);
    out = code_point < 0 ? std::ranges::copy(character, out).out
                         : write_character(Map(code_point), out);
  }
  return {begin, out};
}

std::string_view normalise(std::string_view text, int options, Arena& arena) {
  if (is_ascii(text)) {
    return text;
  }
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &mapped,
                   static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) {
    throw std::bad_alloc();
  }
  return size < 0 ? text : arena.copy({reinterpret_cast<char*>(mapped), static_cast<size_t>(size)});
}

}  // namespace

bool is_ascii(std::string_view text) {
  uint8_t bits = 0;
  for (const char c : text) {
    bits |= static_cast<uint8_t>(c);
  }
  return bits < 0x80;
}

bool is_valid(std::string_view text) {
  while (!text.empty()) {
    int32_t code_point = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &code_point);
    if (size <= 0) {
      return false;
    }
    text.remove_prefix(size);
  }
  return true;
}

int64_t length(std::string_view text) {
  return std::ssize(text) - std::ranges::count_if(text, is_continuation);
}

std::string_view prefix(std::string_view text, int64_t count) {
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) {
    take_first(rest);
  }
  return text.substr(0, text.size() - rest.size());
}

int32_t decode(std::string_view text) {
  int32_t code_point = -1;
  utf8proc_iterate(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  return code_point;
}

std::string_view encode(int32_t code_point, Arena& arena) {
  if (!utf8proc_codepoint_valid(code_point)) {
    return {};
  }
  char* out = arena.allocate(kLongestCharacter);
  return {out, write_character(code_point, out)};
}

bool is_space_separator(int32_t code_point) {
  return code_point >= 0 && utf8proc_category(code_point) == UTF8PROC_CATEGORY_ZS;
}

std::string_view lower(std::string_view text, Arena& arena) {
  return change_case<'A', utf8proc_tolower>(text, arena);
}

std::string_view upper(std::string_view text, Arena& arena) {
  return change_case<'a', utf8proc_toupper>(text, arena);
}

std::string_view reverse(std::string_view text, Arena& arena) {
  char* const begin = arena.allocate(text.size());
  if (is_ascii(text)) {
    std::ranges::reverse_copy(text, begin);
    return {begin, text.size()};
  }
  char* out = begin + text.size();
  int32_t state = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const auto cluster = rest.begin();
    int32_t previous = 0;
    do {
      previous = std::max(decode(take_first(rest)), 0);
    } while (!rest.empty() &&
             !utf8proc_grapheme_break_stateful(previous, std::max(decode(rest), 0), &state));
    out = std::copy_backward(cluster, rest.begin(), out);
  }
  return {begin, text.size()};
}

std::string_view strip_accents(std::string_view text, Arena& arena) {
  return normalise(text, UTF8PROC_STRIPMARK, arena);
}

std::string_view compose(std::string_view text, Arena& arena) {
  return normalise(text, 0, arena);
}

}  // namespace tenon::utf8
