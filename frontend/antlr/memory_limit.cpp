#include "frontend/antlr/memory_limit.h"

#include <algorithm>
#include <array>

#include "common/names.h"
#include "frontend/antlr/tokens.h"
#include "frontend/lexemes.h"

namespace tenon::frontend {
namespace {

using grammar::SqlLexer;

constexpr std::array<std::string_view, 2> kNames = {"memory_limit", "max_memory"};

struct Lexeme {
  size_t type = SqlLexer::SEMICOLON;
  Span span;
};

/// The tokens of a script, of which it keeps only a few around the current one.
class Window {
 public:
  explicit Window(std::string_view sql) : sql_(sql), bytes_(sql), lexer_(bytes_, sql) {}

  /// From the token before the current one to the third after it.
  const Lexeme& at(int offset) const { return tokens_[offset + 1]; }

  void advance() {
    std::shift_left(tokens_.begin(), tokens_.end(), 1);
    const auto token = lexer_.nextToken();
    tokens_.back() = {token->getType(), span_of(token.get())};
  }

  /// Without quotes.
  std::string text(int offset) const {
    const auto& [type, span] = at(offset);
    const std::string_view text = sql_.substr(span.begin, span.end - span.begin);
    if (type == SqlLexer::STRING) {
      return string_value(text, span);
    }
    if (type == SqlLexer::QUOTED) {
      return name_value(text, span);
    }
    return type == SqlLexer::NUMBER ? number_value(text) : std::string(text);
  }

  bool is_assignment(int offset) const {
    return at(offset).type == SqlLexer::EQUALS || at(offset).type == SqlLexer::TO;
  }

 private:
  std::string_view sql_;
  ByteStream bytes_;
  KeywordLexer lexer_;
  std::array<Lexeme, 5> tokens_;
};

/// The size, if the current token begins `memory_limit = '1GB'` or `max_memory TO 1GB`.
std::optional<uint64_t> limit_at(const Window& window) {
  if (!window.is_assignment(1) || !std::ranges::contains(kNames, lower_ascii(window.text(0)))) {
    return std::nullopt;
  }
  const bool has_unit =
      window.at(2).type == SqlLexer::NUMBER && window.at(3).type == SqlLexer::WORD;
  return size_value(window.text(2) + (has_unit ? window.text(3) : ""));
}

}  // namespace

std::optional<uint64_t> find_memory_limit(std::string_view sql) {
  const size_t end = std::max(end_of_last(sql, kNames[0]), end_of_last(sql, kNames[1]));
  std::optional<uint64_t> limit;
  bool lists_settings = false;
  for (Window window(sql);
       window.at(0).span.end < end && window.at(0).type != antlr4::Token::EOF;) {
    window.advance();
    const size_t before = window.at(-1).type;
    // Where these words are only names, no assignment is so near.
    const bool is_first =
        (before == SqlLexer::SET || before == SqlLexer::SETTINGS) && window.is_assignment(1);
    lists_settings = is_first || (lists_settings && before != SqlLexer::SEMICOLON);
    if (is_first || (lists_settings && before == SqlLexer::COMMA)) {
      limit = limit_at(window).or_else([&] { return limit; });
    }
  }
  return limit;
}

}  // namespace tenon::frontend
