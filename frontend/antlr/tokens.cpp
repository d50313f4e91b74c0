#include "frontend/antlr/tokens.h"

#include <unordered_map>

#include <fmt/format.h>

#include "common/limits.h"
#include "common/names.h"
#include "frontend/lexemes.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

using antlr4::Token;
using grammar::SqlLexer;

constexpr size_t kLongestKeyword = 12;
/// A token, and its leaf in the parse tree.
constexpr size_t kTokenBytes = 240;
/// A node of the AST, with its place in a list.
constexpr size_t kNodeBytes = sizeof(ast::Expr) + 32;

struct FilledToken final : antlr4::CommonToken {
  using CommonToken::CommonToken;
  Filling given;
};

ast::ExprPtr parameter_of(const FilledToken& token) {
  const Span span = span_of(&token);
  ast::ExprPtr text = make_node(ast::ExprKind::String, span, token.given.value);
  text->is_parameter = true;
  if (!token.given.type) {
    return text;
  }
  ast::TypeName type = *token.given.type;
  type.span = span;
  return make_cast_node(ast::ExprKind::Cast, span, std::move(text), std::move(type));
}

size_t type_of_word(std::string_view word, const antlr4::dfa::Vocabulary& vocabulary) {
  static const auto kKeywords = [&] {
    std::unordered_map<std::string, size_t> keywords;
    for (size_t type = 1; type < SqlLexer::UNIT; ++type) {
      std::string_view name = vocabulary.getSymbolicName(type);
      // The underscore of NULL_ keeps it apart from C's macro.
      name.remove_suffix(name.ends_with('_') ? 1 : 0);
      keywords.emplace(lower_ascii(name), type);
    }
    return keywords;
  }();
  if (word.size() > kLongestKeyword) {
    return SqlLexer::WORD;
  }
  const std::string lower = lower_ascii(word);
  if (const auto found = kKeywords.find(lower); found != kKeywords.end()) {
    return found->second;
  }
  return interval_unit(lower).empty() ? SqlLexer::WORD : SqlLexer::UNIT;
}

bool is_literal(size_t type) {
  return type == SqlLexer::NUMBER || type == SqlLexer::STRING || type == SqlLexer::NULL_ ||
         type == SqlLexer::TRUE_ || type == SqlLexer::FALSE_;
}

/// The most that the AST keeps of a token. The cells of a row are counted as they are made.
size_t kept_bytes(const Token& token) {
  const size_t type = token.getType();
  if (type == SqlLexer::COMMA || type == SqlLexer::OPEN || type == SqlLexer::CLOSE ||
      type == Token::EOF) {
    return 0;
  }
  const Span span = span_of(&token);
  return type == SqlLexer::LITERAL_ROW ? sizeof(ast::Row) : kNodeBytes + (span.end - span.begin);
}

}  // namespace

Span span_of(const Token* token) {
  return {static_cast<uint32_t>(token->getStartIndex()),
          static_cast<uint32_t>(token->getStopIndex() + 1)};
}

std::string_view text_of(const Token* token, std::string_view sql) {
  const Span span = span_of(token);
  return sql.substr(span.begin, span.end - span.begin);
}

std::string string_of(const Token* token, std::string_view sql) {
  const auto* const filled = dynamic_cast<const FilledToken*>(token);
  return filled != nullptr ? filled->given.value
                           : string_value(text_of(token, sql), span_of(token));
}

ast::ExprPtr literal_of(const Token* token, std::string_view sql) {
  const Span span = span_of(token);
  switch (token->getType()) {
    case SqlLexer::NUMBER:
      return make_node(ast::ExprKind::Number, span, number_value(text_of(token, sql)));
    case SqlLexer::STRING:
      if (const auto* const filled = dynamic_cast<const FilledToken*>(token)) {
        return parameter_of(*filled);
      }
      return make_node(ast::ExprKind::String, span, string_value(text_of(token, sql), span));
    case SqlLexer::TRUE_:
      return make_node(ast::ExprKind::Boolean, span, "true");
    case SqlLexer::FALSE_:
      return make_node(ast::ExprKind::Boolean, span, "false");
    case SqlLexer::DEFAULT:
      return make_node(ast::ExprKind::Default, span);
    default:
      return make_node(ast::ExprKind::Null, span);
  }
}

ByteStream::ByteStream(std::string_view sql) : sql_(sql) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  position_ = sql.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
}

size_t ByteStream::LA(ssize_t offset) {
  const size_t at = position_ + (offset > 0 ? offset - 1 : offset);
  if (at >= sql_.size()) {
    return IntStream::EOF;
  }
  const auto byte = static_cast<unsigned char>(sql_[at]);
  if (byte < 0x80) {
    return byte;
  }
  // ANTLR caches transitions for ASCII alone. Pasted SQL often holds no-break spaces.
  const size_t character = byte == 0xA0 && at > 0 ? at - 1 : at;
  return sql_.substr(character).starts_with("\xC2\xA0") ? ' ' : 'z';
}

std::string ByteStream::getText(const antlr4::misc::Interval& interval) {
  return std::string(sql_.substr(std::min<size_t>(interval.a, sql_.size()), interval.length()));
}

KeywordLexer::KeywordLexer(ByteStream& input, std::string_view sql) : SqlLexer(&input), sql_(sql) {
  removeErrorListeners();
}

std::unique_ptr<Token> KeywordLexer::nextToken() {
  std::unique_ptr<Token> next = SqlLexer::nextToken();
  if (next->getType() == WORD) {
    static_cast<antlr4::CommonToken&>(*next).setType(
        type_of_word(text_of(next.get(), sql_), getVocabulary()));
  }
  return next;
}

std::unique_ptr<Token> ScriptLexer::nextToken() {
  std::unique_ptr<Token> next = KeywordLexer::nextToken();
  if (next->getType() == Token::EOF && mode != DEFAULT_MODE) {
    throw Error(ErrorKind::Syntax, "a comment is not closed", span_of(next.get()), "add */");
  }
  if (next->getType() == OPEN && (expect_ == Expect::InList || expect_ == Expect::ValuesRow)) {
    if (auto row = fold_row(*next)) {
      next = std::move(row);
    }
  }
  if (next->getType() == PARAMETER && parameters_ != nullptr && text_of(next.get(), sql_) != "?") {
    next = fill(*next);
  }
  memory_.take(kTokenBytes + kept_bytes(*next), span_of(next.get()));
  token_bytes_ += kTokenBytes;
  track_chains(*next);
  track(*next);
  return next;
}

std::unique_ptr<Token> ScriptLexer::fill(const Token& parameter) {
  const std::string_view name = text_of(&parameter, sql_).substr(1);
  const Span span = span_of(&parameter);
  const auto given = parameters_->find(lower_ascii(name));
  if (given == parameters_->end()) {
    throw Error(ErrorKind::Usage, fmt::format("the parameter ${} has no value", name), span,
                fmt::format("pass --param {}=VALUE", name));
  }
  if (find_bad_byte(given->second.value)) {
    throw Error(ErrorKind::Usage, fmt::format("the value of ${} is not valid UTF-8", name), span);
  }
  memory_.take(given->second.value.size(), span);
  auto filled = std::make_unique<FilledToken>(STRING);
  filled->given = given->second;
  filled->setStartIndex(parameter.getStartIndex());
  filled->setStopIndex(parameter.getStopIndex());
  return filled;
}

void ScriptLexer::pushMode(size_t next_mode) {
  if (modeStack.size() >= limits::kNesting) {
    fail_nesting(
        {static_cast<uint32_t>(tokenStartCharIndex), static_cast<uint32_t>(getCharIndex())});
  }
  KeywordLexer::pushMode(next_mode);
}

std::unique_ptr<Token> ScriptLexer::fold_row(const Token& open) {
  auto row = std::make_unique<RowToken>(LITERAL_ROW);
  std::unique_ptr<Token> next;
  bool complete = false;
  const uint64_t used_before = memory_.used();
  do {
    next = KeywordLexer::nextToken();
    const Span first = span_of(next.get());
    const bool negative = next->getType() == MINUS;
    if (negative) {
      next = KeywordLexer::nextToken();
    }
    complete = is_literal(next->getType());
    if (complete) {
      memory_.take(kept_bytes(*next), first);
      ast::ExprPtr cell = literal_of(next.get(), sql_);
      const Span span = {first.begin, cell->span.end};
      row->cells.push_back(negative ? make_minus(std::move(cell), span) : std::move(cell));
      next = KeywordLexer::nextToken();
    }
    if (expect_ == Expect::ValuesRow && row->cells.size() > limits::kColumns) {
      fail_columns(first);
    }
  } while (complete && next->getType() == COMMA);

  // `position('a' IN ('b'))` holds no list.
  const bool is_list = expect_ == Expect::ValuesRow || row->cells.size() > 1;
  if (!complete || next->getType() != CLOSE || !is_list) {
    memory_.give_back(memory_.used() - used_before);
    reset();
    _input->seek(open.getStopIndex() + 1);
    return nullptr;
  }
  row->setStartIndex(open.getStartIndex());
  row->setStopIndex(next->getStopIndex());
  return row;
}

void ScriptLexer::track_chains(const Token& next) {
  const size_t kind = next.getType();
  const bool is_prefix =
      kind == NOT || kind == MINUS || kind == PLUS || kind == TILDE || kind == AT_SIGN;
  prefixes_ = is_prefix ? prefixes_ + 1 : 0;
  if (kind == DOT || kind == OPEN_BRACKET) {
    ++suffixes_;
  } else if (previous_ != DOT && kind != CLOSE_BRACKET) {
    suffixes_ = 0;
  }
  if (std::max(prefixes_, suffixes_) > limits::kNesting) {
    fail_nesting(span_of(&next));
  }
}

void ScriptLexer::track(const Token& next) {
  const size_t kind = next.getType();
  const Expect expected = std::exchange(expect_, Expect::Anything);
  // After a dot or AS, a keyword is only a name.
  const size_t before = std::exchange(previous_, kind);
  if ((before == DOT || before == AS) && kind < UNIT) {
    return;
  }
  if (kind == OPEN || kind == OPEN_BRACKET || kind == OPEN_BRACE || kind == CASE) {
    if (kind == OPEN && expected == Expect::ValuesRow) {
      row_depth_ = depth_;
    }
    if (++depth_ > limits::kNesting) {
      fail_nesting(span_of(&next));
    }
  } else if ((kind == CLOSE || kind == CLOSE_BRACKET || kind == CLOSE_BRACE || kind == END) &&
             depth_ > 0) {
    if (row_depth_ == --depth_) {
      row_depth_.reset();
      expect_ = Expect::ValuesComma;
    }
  } else if (kind == IN) {
    expect_ = Expect::InList;
  } else if (kind == VALUES || (kind == COMMA && expected == Expect::ValuesComma)) {
    expect_ = Expect::ValuesRow;
  } else if (kind == LITERAL_ROW && expected == Expect::ValuesRow) {
    expect_ = Expect::ValuesComma;
  }
}

}  // namespace tenon::frontend
