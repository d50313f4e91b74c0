#include "frontend/lexemes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <utf8proc.h>

#include "common/names.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

/// What stands between `quote`s, in which a doubled one is itself.
std::string between_quotes(std::string_view token, char quote) {
  std::string value;
  bool inside = false;
  for (size_t i = 0; i < token.size(); ++i) {
    if (token[i] == quote) {
      if (!inside && i > 0 && token[i - 1] == quote) {
        value += quote;
      }
      inside = !inside;
    } else if (inside) {
      value += token[i];
    }
  }
  return value;
}

/// Takes one escape, without its backslash, from the front of `rest`.
char take_escape(std::string_view& rest, Span span) {
  if (rest.front() == 'u' || rest.front() == 'U') {
    refuse("a Unicode escape", span, "write the character itself, or use chr(...)");
  }
  const bool hex = rest.front() == 'x';
  const std::string_view digits = hex ? rest.substr(1, 2) : rest.substr(0, 3);
  unsigned code = 0;
  const auto number = std::from_chars(digits.begin(), digits.end(), code, hex ? 16 : 8);
  if (number.ec == std::errc()) {
    rest.remove_prefix(number.ptr - rest.data());
    return static_cast<char>(code);
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  const size_t control = std::string_view("bfnrt").find(letter);
  return control == std::string_view::npos ? letter : "\b\f\n\r\t"[control];
}

std::string unescape(std::string_view rest, Span span) {
  std::string value;
  while (!rest.empty()) {
    const char first = rest.front();
    rest.remove_prefix(first == '\'' ? 2 : 1);
    value += first == '\\' ? take_escape(rest, span) : first;
  }
  if (find_bad_byte(value)) {
    throw Error(ErrorKind::Syntax, "the escapes of this string give a NUL or invalid UTF-8", span);
  }
  return value;
}

/// The bytes in a unit such as `mb` or `gib`, or 0 if it is none.
double bytes_in(std::string_view unit) {
  static constexpr std::array<std::string_view, 4> kPrefixes = {"kilo", "mega", "giga", "tera"};
  if (unit == "b" || unit == "byte" || unit == "bytes") {
    return 1;
  }
  for (size_t i = 0; i < kPrefixes.size(); ++i) {
    const std::string word(kPrefixes[i]);
    const std::string letter = word.substr(0, 1);
    if (unit == letter + "ib") {
      return std::pow(1024, i + 1);
    }
    if (unit == letter || unit == letter + "b" || unit == word + "byte" || unit == word + "bytes") {
      return std::pow(1000, i + 1);
    }
  }
  return 0;
}

}  // namespace

std::optional<size_t> find_bad_byte(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  for (size_t i = 0; i < text.size();) {
    utf8proc_int32_t code = 0;
    const auto rest = static_cast<utf8proc_ssize_t>(text.size() - i);
    const utf8proc_ssize_t size = bytes[i] < 0x80 ? 1 : utf8proc_iterate(bytes + i, rest, &code);
    if (size < 0 || bytes[i] == 0) {
      return i;
    }
    i += size;
  }
  return std::nullopt;
}

std::string string_value(std::string_view token, Span span) {
  if (token.front() == '\'') {
    return between_quotes(token, '\'');
  }
  if (token.front() != '$') {
    return unescape(token.substr(2, token.size() - 3), span);
  }
  const std::string_view tag = token.substr(0, token.find('$', 1) + 1);
  if (!token.ends_with(tag)) {
    refuse("a dollar-quoted string that holds another tag", span);
  }
  return std::string(token.substr(tag.size(), token.size() - (2 * tag.size())));
}

std::string name_value(std::string_view token, Span span) {
  if (token == "\"\"") {
    throw Error(ErrorKind::Syntax, "a quoted name cannot be empty", span);
  }
  return token.front() == '"' ? between_quotes(token, '"') : std::string(token);
}

std::string number_value(std::string_view token) {
  std::string value(token);
  std::erase(value, '_');
  return value;
}

std::optional<uint64_t> size_value(std::string_view text) {
  std::string size = lower_ascii(text);
  std::erase(size, ' ');
  double amount = 0;
  const char* unit = std::from_chars(size.data(), size.data() + size.size(), amount).ptr;
  const double bytes = amount * bytes_in(unit);
  return bytes >= 1 && bytes < 0x1p63 ? std::optional(static_cast<uint64_t>(bytes)) : std::nullopt;
}

size_t end_of_last(std::string_view text, std::string_view word) {
  const size_t place = lower_ascii(text).rfind(word);
  return place == std::string::npos ? 0 : place + word.size();
}

std::string_view interval_unit(std::string_view word) {
  static constexpr std::array<std::string_view, 11> kRegular = {
      "microsecond", "millisecond", "second",  "minute", "hour",  "day",
      "week",        "month",       "quarter", "year",   "decade"};
  if (word == "century" || word == "centuries") {
    return "century";
  }
  if (word == "millennium" || word == "millennia") {
    return "millennium";
  }
  word.remove_suffix(word.ends_with('s') ? 1 : 0);
  const auto* found = std::ranges::find(kRegular, word);
  return found == kRegular.end() ? std::string_view() : *found;
}

}  // namespace tenon::frontend
