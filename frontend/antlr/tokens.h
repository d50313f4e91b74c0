#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <SqlLexer.h>

#include "frontend/ast.h"
#include "frontend/parser.h"

namespace tenon::frontend {

Span span_of(const antlr4::Token* token);
std::string_view text_of(const antlr4::Token* token, std::string_view sql);

/// The value of a STRING.
std::string string_of(const antlr4::Token* token, std::string_view sql);

/// The node for a NUMBER, a STRING, NULL, TRUE, FALSE or DEFAULT.
ast::ExprPtr literal_of(const antlr4::Token* token, std::string_view sql);

/// The SQL as bytes, so that nothing is copied and a token's indexes are a Span.
class ByteStream final : public antlr4::CharStream {
 public:
  explicit ByteStream(std::string_view sql);

  void consume() override { ++position_; }
  size_t LA(ssize_t offset) override;
  ssize_t mark() override { return -1; }
  void release(ssize_t /*marker*/) override {}
  size_t index() override { return position_; }
  void seek(size_t index) override { position_ = index; }
  size_t size() override { return sql_.size(); }
  std::string getSourceName() const override { return {}; }
  std::string getText(const antlr4::misc::Interval& interval) override;
  std::string toString() const override { return std::string(sql_); }

 private:
  std::string_view sql_;
  size_t position_ = 0;
};

/// Tells keywords from other words.
class KeywordLexer : public grammar::SqlLexer {
 public:
  KeywordLexer(ByteStream& input, std::string_view sql);

  std::unique_ptr<antlr4::Token> nextToken() override;

 protected:
  std::string_view sql_;
};

/// A LITERAL_ROW.
struct RowToken final : antlr4::CommonToken {
  using CommonToken::CommonToken;

  ast::ExprList cells;
};

/// A Parameter whose type has been parsed.
struct Filling {
  std::string value;
  std::optional<ast::TypeName> type;
};
using Fillings = std::map<std::string, Filling>;

/// The tokens that the parser reads: rows of literals are folded, and nesting is limited before
/// anything can recurse on it.
class ScriptLexer final : public KeywordLexer {
 public:
  /// Each token takes of `memory` for itself, and for what the AST will make of it.
  ScriptLexer(ByteStream& input, std::string_view sql, ScriptMemory& memory,
              const Fillings* parameters = nullptr)
      : KeywordLexer(input, sql), memory_(memory), parameters_(parameters) {}

  /// The part of that which the AST does not keep.
  size_t token_bytes() const { return token_bytes_; }

  std::unique_ptr<antlr4::Token> nextToken() override;
  void pushMode(size_t next_mode) override;

 private:
  /// What the tokens so far let a parenthesis be.
  enum class Expect { Anything, InList, ValuesRow, ValuesComma };

  /// A STRING with the value of `$name`. The value never meets the lexer.
  std::unique_ptr<antlr4::Token> fill(const antlr4::Token& parameter);
  /// Reads on after `open`. If it begins no row of literals, goes back and gives null.
  std::unique_ptr<antlr4::Token> fold_row(const antlr4::Token& open);
  void track(const antlr4::Token& next);
  /// Limits `NOT NOT x`, `a.b.c` and `INT[][]`, which nest without enclosing anything.
  void track_chains(const antlr4::Token& next);

  ScriptMemory& memory_;
  const Fillings* parameters_;
  size_t token_bytes_ = 0;
  Expect expect_ = Expect::Anything;
  size_t previous_ = 0;
  size_t depth_ = 0;
  size_t prefixes_ = 0;
  size_t suffixes_ = 0;
  /// The depth outside the row of VALUES that is open, if that row was not folded.
  std::optional<size_t> row_depth_;
};

}  // namespace tenon::frontend
