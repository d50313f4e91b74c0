#include "frontend/antlr/script_parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/limits.h"
#include "common/names.h"
#include "frontend/antlr/tokens.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

using antlr4::RecognitionException;
using antlr4::Token;
using grammar::SqlParser;

/// A rule's node, with its list of children and its place in ANTLR's own lists.
constexpr size_t kRuleBytes = 176;

/// Leaves the parser without being caught by its rules, which catch RecognitionException.
struct Mismatch {
  const Token* token;
  /// The tokens that could have stood there, if the parser knows.
  antlr4::misc::IntervalSet expected;
  antlr4::ParserRuleContext* rule;
};

class StopAtFirstError final : public antlr4::DefaultErrorStrategy {
 public:
  void reportError(antlr4::Parser* parser, const RecognitionException& failure) override {
    throw Mismatch{failure.getOffendingToken(), {}, parser->getContext()};
  }
  Token* recoverInline(antlr4::Parser* parser) override {
    throw Mismatch{parser->getCurrentToken(), parser->getExpectedTokens(), parser->getContext()};
  }
  void sync(antlr4::Parser* /*parser*/) override {}
};

template <typename Rule>
Rule* enclosing(antlr4::tree::ParseTree* node) {
  for (; node != nullptr; node = node->parent) {
    if (auto* rule = dynamic_cast<Rule*>(node)) {
      return rule;
    }
  }
  return nullptr;
}

size_t rule_index(const antlr4::tree::ParseTree* rule) {
  return static_cast<const antlr4::RuleContext*>(rule)->getRuleIndex();
}

bool lists_columns(const antlr4::tree::ParseTree* rule) {
  switch (rule_index(rule)) {
    case SqlParser::RuleCreate:
    case SqlParser::RuleSelectClause:
    case SqlParser::RuleGroupClause:
    case SqlParser::RuleOrderClause:
    case SqlParser::RuleNameList:
    case SqlParser::RuleCollection:
    case SqlParser::RuleStar:
      return true;
    case SqlParser::RuleExpressionList:
      return rule_index(rule->parent->parent) == SqlParser::RuleValues;
    default:
      return false;
  }
}

/// How many joins enclose `rule`. They can nest without parentheses.
size_t join_depth(const antlr4::tree::ParseTree* rule) {
  size_t depth = 0;
  for (; rule != nullptr; rule = rule->parent) {
    depth += rule_index(rule) == SqlParser::RuleJoin;
  }
  return depth;
}

std::string upper_ascii(std::string_view word) {
  std::string upper(word);
  for (char& letter : upper) {
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  }
  return upper;
}

std::string describe(const Mismatch& mismatch, std::string_view sql) {
  constexpr size_t kLongestQuote = 64;
  const size_t type = mismatch.token->getType();
  if (type == Token::EOF) {
    return "the SQL ends too early";
  }
  const std::string_view text = text_of(mismatch.token, sql);
  if (type == SqlParser::STRAY && (text == "'" || text == "\"")) {
    return text == "'" ? "a string is not closed" : "a quoted name is not closed";
  }
  // A misplaced option value may be a secret.
  auto* create = enclosing<SqlParser::CreateContext>(mismatch.rule);
  if (create != nullptr && create->WITH()) {
    return "malformed WITH options: each is written name = 'value'";
  }
  if (type == SqlParser::STRING) {
    return "unexpected string";
  }
  if (type == SqlParser::LITERAL_ROW || text.size() > kLongestQuote) {
    return "unexpected text";
  }
  return fmt::format("unexpected \"{}\"", text);
}

std::string hint_for(const Mismatch& mismatch, const antlr4::dfa::Vocabulary& vocabulary) {
  constexpr size_t kMostChoices = 3;
  if (mismatch.rule->getRuleIndex() == SqlParser::RuleJoin) {
    return "a join needs ON or USING, unless it is CROSS or NATURAL";
  }
  if (!mismatch.expected.isEmpty() && mismatch.expected.size() <= kMostChoices) {
    std::vector<std::string> choices;
    for (const ssize_t type : mismatch.expected.toList()) {
      choices.push_back(type < 0 ? "the end of the statement" : vocabulary.getDisplayName(type));
      std::erase(choices.back(), '_');
    }
    return fmt::format("expected {}", fmt::join(choices, " or "));
  }
  if (mismatch.token->getType() < SqlParser::UNIT) {
    return "if this keyword is meant as a name, put it in double quotes";
  }
  return {};
}

}  // namespace

ScriptParser::ScriptParser(antlr4::TokenStream& tokens, std::string_view sql, ScriptMemory& memory)
    : SqlParser(&tokens), sql_(sql), memory_(memory) {
  removeErrorListeners();
  setErrorHandler(std::make_shared<StopAtFirstError>());
}

SqlParser::ScriptContext* ScriptParser::parse() {
  using antlr4::atn::PredictionMode;
  auto* simulator = getInterpreter<antlr4::atn::ParserATNSimulator>();
  try {
    simulator->setPredictionMode(PredictionMode::SLL);
    return script();
  } catch (const Mismatch&) {
    // SLL is faster, but may reject what full LL accepts.
    reset();
    memory_.give_back(std::exchange(tree_bytes_, 0));
  }
  try {
    simulator->setPredictionMode(PredictionMode::LL);
    return script();
  } catch (const Mismatch& mismatch) {
    throw Error(ErrorKind::Syntax, describe(mismatch, sql_), span_of(mismatch.token),
                hint_for(mismatch, getVocabulary()));
  }
}

SqlParser::TypeContext* ScriptParser::parse_type() {
  try {
    return loneType()->type();
  } catch (const Mismatch&) {
    return nullptr;
  }
}

void ScriptParser::refuse(std::string_view construct, int tokens) {
  frontend::refuse(construct, {span_of(_input->LT(-tokens)).begin, span_of(_input->LT(-1)).end});
}

void ScriptParser::refuse_statement() {
  static const std::vector<std::string> kAccepted = {"SELECT", "CREATE", "INSERT", "SET",
                                                     "WITH",   "SCHEMA", "TABLE",  "STREAM"};
  static constexpr std::array<std::string_view, 48> kRefused = {
      "ABORT",      "ALTER",    "ANALYSE", "ANALYZE", "ATTACH",    "BEGIN",      "CALL",
      "CHECKPOINT", "COMMENT",  "COMMIT",  "COPY",    "DATABASE",  "DEALLOCATE", "DELETE",
      "DESC",       "DESCRIBE", "DETACH",  "DROP",    "EXECUTE",   "EXPLAIN",    "EXPORT",
      "FORCE",      "FUNCTION", "IMPORT",  "INDEX",   "INSTALL",   "LOAD",       "MACRO",
      "MERGE",      "PIVOT",    "PRAGMA",  "PREPARE", "RECURSIVE", "RESET",      "ROLLBACK",
      "SECRET",     "SEQUENCE", "SHOW",    "START",   "SUMMARIZE", "TRUNCATE",   "TYPE",
      "UNIQUE",     "UNPIVOT",  "UPDATE",  "USE",     "VACUUM",    "VIEW"};
  const Token* token = _input->LT(-1);
  const std::string word = upper_ascii(text_of(token, sql_));
  if (std::ranges::find(kRefused, word) == kRefused.end()) {
    throw Error(ErrorKind::Syntax, fmt::format("unexpected \"{}\"", text_of(token, sql_)),
                span_of(token), suggest_name(word, kAccepted));
  }
  frontend::refuse(_ctx->getRuleIndex() == RuleCreate ? "CREATE " + word : word, span_of(token),
                   "a script is CREATE SCHEMA, TABLE or STREAM, INSERT and SET, then one SELECT");
}

// Lists that are too long are refused here, before the rest of them is read.
void ScriptParser::enterRule(antlr4::ParserRuleContext* rule, size_t state, size_t index) {
  SqlParser::enterRule(rule, state, index);
  const size_t siblings = rule->parent != nullptr ? rule->parent->children.size() : 0;
  const Span span = span_of(rule->start);
  memory_.take(kRuleBytes, span);
  tree_bytes_ += kRuleBytes;
  // Commas count too, and a table has constraints beside its columns.
  if (siblings > 3 * limits::kColumns && lists_columns(rule->parent)) {
    fail_columns(span);
  }
  switch (index) {
    case RuleJoin:
    case RuleJoinChain:
      // Unused CTEs do not count, so the exact limit is the binder's.
      if (siblings > 3 * limits::kRelations || join_depth(rule) > limits::kRelations) {
        fail_relations(span);
      }
      break;
    case RuleSetOperation:
      if (siblings > limits::kStages) {
        fail_stages(span);
      }
      break;
    case RuleOperation:
    case RuleInfix:
    case RulePostfix:
      if (siblings > limits::kNesting * limits::kNesting) {
        fail_nesting(span);
      }
      break;
    default:
      break;
  }
}

}  // namespace tenon::frontend
