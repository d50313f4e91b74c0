#include "frontend/parser.h"

#include <mutex>

#include <fmt/format.h>
#include <pthread.h>

#include "common/limits.h"
#include "common/names.h"
#include "frontend/antlr/builder.h"
#include "frontend/antlr/memory_limit.h"
#include "frontend/antlr/script_parser.h"
#include "frontend/lexemes.h"

namespace tenon::frontend {
namespace {

/// ANTLR's caches belong to the process. One lock around all use of them lets `fork` wait for a
/// moment at which they are whole, and none of their own locks is held.
std::mutex antlr_mutex;

// Registered at load, because a first use could itself race with a fork.
[[maybe_unused]] const int kForkHandlers = pthread_atfork(
    [] { antlr_mutex.lock(); }, [] { antlr_mutex.unlock(); }, [] { antlr_mutex.unlock(); });

void check_text(std::string_view sql) {
  if (sql.size() > limits::kSqlBytes) {
    throw Error(ErrorKind::Limit,
                fmt::format("the SQL is longer than {} MiB", limits::kSqlBytes >> 20));
  }
  if (const auto bad = find_bad_byte(sql)) {
    const auto at = static_cast<uint32_t>(*bad);
    throw Error(ErrorKind::Syntax,
                sql[at] == '\0' ? "the SQL holds a NUL byte" : "the SQL is not valid UTF-8",
                Span{at, at + 1});
  }
}

void hide(Span span, std::string& text) {
  std::replace_if(
      text.begin() + span.begin, text.begin() + span.end, [](char c) { return c != '\n'; }, '*');
}

Fillings fillings_of(const Parameters& parameters) {
  Fillings fillings;
  for (const auto& [name, given] : parameters) {
    Filling& filling = fillings[name] = {.value = given.value};
    if (given.type.empty()) {
      continue;
    }
    filling.type = parse_type(given.type);
    if (!filling.type) {
      throw Error(ErrorKind::Usage, fmt::format("'{}', of the parameter ${}, is not a type",
                                                printable(given.type), printable(name)));
    }
  }
  return fillings;
}

}  // namespace

ast::Script parse_script(std::string_view sql, const Parameters* parameters) {
  check_text(sql);
  const Fillings fillings = parameters != nullptr ? fillings_of(*parameters) : Fillings();
  const std::scoped_lock lock(antlr_mutex);
  ScriptMemory memory(find_memory_limit(sql));
  ByteStream bytes(sql);
  ScriptLexer lexer(bytes, sql, memory, parameters != nullptr ? &fillings : nullptr);
  antlr4::BufferedTokenStream tokens(&lexer);
  ScriptParser parser(tokens, sql, memory);
  ast::Script script = AstBuilder(sql).script(parser.parse());
  memory.give_back(lexer.token_bytes() + parser.tree_bytes());
  script.memory = memory;
  return script;
}

std::optional<ast::TypeName> parse_type(std::string_view text) {
  const std::scoped_lock lock(antlr_mutex);
  ScriptMemory memory;
  ByteStream bytes(text);
  ScriptLexer lexer(bytes, text, memory);
  antlr4::BufferedTokenStream tokens(&lexer);
  ScriptParser parser(tokens, text, memory);
  P::TypeContext* const type = parser.parse_type();
  return type == nullptr ? std::nullopt : std::optional(AstBuilder(text).type(type));
}

std::string hide_option_values(std::string_view sql) {
  std::string text(sql);
  // The one error of a text that is too long has no span, and so shows none of it.
  if (sql.empty() || sql.size() > limits::kSqlBytes) {
    return text;
  }
  const std::scoped_lock lock(antlr_mutex);
  ByteStream bytes(sql);
  KeywordLexer lexer(bytes, sql);
  enum class Place { Outside, Name, Value } place = Place::Outside;
  size_t previous = 0;
  const size_t last_with = end_of_last(sql, "with");
  for (auto token = lexer.nextToken(); token->getType() != antlr4::Token::EOF;
       token = lexer.nextToken()) {
    const size_t type = token->getType();
    if (place == Place::Outside) {
      if (previous != P::WITH && span_of(token.get()).begin >= last_with) {
        break;
      }
      place = type == P::OPEN && previous == P::WITH ? Place::Name : place;
    } else if (type == P::CLOSE || type == P::COMMA) {
      place = type == P::CLOSE ? Place::Outside : Place::Name;
    } else if (type == P::STRAY) {
      // After a quote that is not closed, there is no telling where the value ends.
      hide({span_of(token.get()).begin, static_cast<uint32_t>(sql.size())}, text);
      break;
    } else if (place == Place::Name && (type == P::EQUALS || type == P::TO)) {
      place = Place::Value;
    } else if (place == Place::Value || (previous != P::OPEN && previous != P::COMMA &&
                                         previous != P::DOT && type != P::DOT)) {
      hide(span_of(token.get()), text);
    }
    previous = type;
  }
  return text;
}

}  // namespace tenon::frontend
