#include "common/text/json_mending.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "common/names.h"
#include "common/text/numbers.h"
#include "common/text/scanner.h"

namespace tenon {
namespace {

/// The tokens of JSON text, without a comma that stands between a value and a closing bracket.
class JsonTokens {
 public:
  explicit JsonTokens(std::string_view text) : in_(text) { skip_blanks(); }

  /// Empty at the end.
  std::string_view next() {
    std::string_view token = take();
    if (token == "," && follows_value_ && (in_.peek() == ']' || in_.peek() == '}')) {
      token = take();
    }
    follows_value_ = !token.empty() && !std::string_view("[{,:").contains(token[0]);
    return token;
  }

  bool is_before_colon() const { return in_.peek() == ':'; }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
  static bool ends_word(char c) { return is_blank(c) || std::string_view("[]{},:\"").contains(c); }

  void skip_blanks() { in_.take_while(is_blank); }

  std::string_view take() {
    const std::string_view rest = in_.rest();
    size_t size = 1;
    if (rest.starts_with('"')) {
      while (size < rest.size() && rest[size] != '"') {
        size += rest[size] == '\\' ? 2 : 1;
      }
      ++size;
    } else if (!rest.empty() && !ends_word(rest[0])) {
      size = std::ranges::find_if(rest, ends_word) - rest.begin();
    }
    const std::string_view token = rest.substr(0, size);
    in_.skip(token.size());
    skip_blanks();
    return token;
  }

  Scanner in_;
  bool follows_value_ = false;
};

bool is_json_number(std::string_view token) {
  Scanner in(token);
  const auto take_digits = [&] { return !in.take_while(is_digit).empty(); };
  in.take('-');
  if (!(in.take('0') || take_digits()) || (in.take('.') && !take_digits())) {
    return false;
  }
  if (in.take_word("e")) {
    in.take(in.peek() == '+' ? '+' : '-');
    return take_digits() && in.done();
  }
  return in.done();
}

template <typename Integer>
bool fits_word(std::string_view digits) {
  Integer value = 0;
  return std::from_chars(digits.begin(), digits.end(), value).ec == std::errc();
}

bool stays_verbatim(std::string_view token) {
  const std::string_view word = token.substr(token.starts_with('-') ? 1 : 0);
  if (!is_json_number(token)) {
    return same_name(word, "nan") || same_name(word, "inf") || same_name(word, "infinity");
  }
  if (std::ranges::all_of(word, is_digit)) {
    return !fits_word<int64_t>(token) && !fits_word<uint64_t>(token);
  }
  return std::isinf(parse_double(token).value_or(INFINITY));
}

}  // namespace

std::string mend_json(std::string_view text) {
  constexpr std::string_view kMark = "\"\\u0000";
  std::string out;
  JsonTokens tokens(text);
  for (std::string_view token; !(token = tokens.next()).empty(); out += ' ') {
    const bool is_value = !tokens.is_before_colon();
    if (is_value && token.starts_with(kMark)) {
      out.append(kMark).append(token.substr(1));
    } else if (is_value && stays_verbatim(token)) {
      out.append(kMark).append(token).append("\"");
    } else {
      out += token;
    }
  }
  return out;
}

std::vector<std::string_view> scalars_of_json(std::string_view text) {
  std::vector<std::string_view> scalars;
  JsonTokens tokens(text);
  for (std::string_view token; !(token = tokens.next()).empty();) {
    if (!tokens.is_before_colon() && !std::string_view("[]{},:").contains(token[0])) {
      scalars.push_back(token);
    }
  }
  return scalars;
}

void append_compact_json(std::string_view text, std::string& out) {
  JsonTokens tokens(text);
  for (std::string_view token; !(token = tokens.next()).empty();) {
    out += token;
  }
}

}  // namespace tenon
