#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <SqlParser.h>

#include "frontend/antlr/tokens.h"
#include "frontend/ast.h"

namespace tenon::frontend {

using P = grammar::SqlParser;

Span span_of(const antlr4::ParserRuleContext* rule);

class OperatorStack;

/// Turns a parse tree into an AST. Its functions recurse, so they pass nodes by pointer and keep
/// their frames small.
class AstBuilder {
 public:
  explicit AstBuilder(std::string_view sql) : sql_(sql) {}

  ast::Script script(P::ScriptContext* rule);
  ast::TypeName type(P::TypeContext* rule);

 private:
  // statements.cpp
  ast::Statement create(P::CreateContext* rule);
  void add_element(P::ElementContext* rule, ast::CreateRelation& relation);
  ast::Insert insert(P::InsertContext* rule);
  ast::Option option(P::OptionContext* rule);
  ast::ExprPtr option_value(P::OptionValueContext* rule);
  ast::ExprPtr collection(P::CollectionContext* rule);
  ast::Name name(const antlr4::Token* token);
  ast::Name name(const antlr4::ParserRuleContext* rule) { return name(rule->start); }
  std::vector<ast::Name> names(P::NameListContext* rule);
  ast::Path path(P::QualifiedNameContext* rule);

  // queries.cpp
  ast::QueryPtr query(P::QueryContext* rule);
  ast::QueryPtr plain_query(P::PlainQueryContext* rule);
  ast::QueryPtr query_body(P::QueryBodyContext* rule);
  void add_ctes(P::WithClauseContext* rule, ast::Query& query);
  void add_tail(P::QueryTailContext* rule, ast::Query& query);
  void add_item(P::SelectItemContext* rule, ast::Query& query);
  std::unique_ptr<ast::Star> star(P::StarContext* rule);
  ast::SourcePtr values_source(P::ValuesContext* rule);
  ast::Values values(P::ValuesContext* rule);
  ast::ExprList row(P::RowContext* rule);
  ast::SourcePtr from_clause(P::FromClauseContext* rule);
  ast::SourcePtr join_chain(P::JoinChainContext* rule);
  ast::SourcePtr joined(ast::SourcePtr first, const std::vector<P::JoinContext*>& joins);
  ast::SourcePtr source(P::SourceContext* rule);
  ast::SourcePtr source_body(P::SourceBodyContext* rule);
  ast::SourcePtr named_source(P::SourceBodyContext* rule);
  void set_alias(P::TableAliasContext* rule, ast::Source& source);

  // summaries.cpp
  ast::QueryPtr combined(ast::QueryPtr first, const std::vector<P::SetOperationContext*>& rules);
  ast::QueryPtr set_operand(P::SetOperandContext* rule);
  void add_summary_clauses(P::QueryBodyContext* rule, ast::Query& query);
  ast::Order order(P::OrderClauseContext* rule);
  ast::Window window(P::WindowContext* rule);
  FrameEdge frame_edge(P::FrameBoundContext* rule, ast::ExprPtr& distance);
  void add_call_clauses(P::ArgumentsContext* rule, ast::Expr& call);
  ast::ExprPtr with_query(ast::ExprKind kind, Span span,
                          const std::function<ast::QueryPtr()>& build, ast::ExprList args = {});
  ast::ExprPtr parenthesised(P::ParenthesisedContext* rule);
  /// Makes `node` as deep as all that `build` makes, which its arguments do not show.
  void count_depth(ast::Expr& node, const std::function<void()>& build);

  // operators.cpp
  ast::ExprPtr expression(P::ExpressionContext* rule);
  ast::ExprPtr conjunction(P::ConjunctionContext* rule);
  ast::ExprPtr predicate(P::PredicateContext* rule);
  ast::ExprPtr operand(P::OperandContext* rule);
  void push_term(P::TermContext* rule, OperatorStack& stack);
  void push_operation(P::OperationContext* rule, OperatorStack& stack);
  void apply_any(P::OperationContext* rule, OperatorStack& stack);
  ast::ExprPtr in_subquery(P::OperationContext* rule, ast::ExprPtr value, Span span);
  ast::ExprPtr container(P::OperationContext* rule);
  void apply_in(P::OperationContext* rule, OperatorStack& stack);

  // primaries.cpp
  ast::ExprList expressions(P::ExpressionListContext* rule);
  ast::ExprPtr postfixed(P::TermContext* rule);
  ast::ExprPtr postfix(P::PostfixContext* rule, ast::ExprPtr base, bool extends_path);
  ast::ExprPtr primary(P::PrimaryContext* rule);
  ast::ExprPtr call(const antlr4::Token* function, P::ArgumentsContext* rule, ast::ExprList args);
  ast::ExprPtr interval(P::IntervalContext* rule);
  ast::ExprPtr build(P::ColumnContext* rule);
  ast::ExprPtr build(P::CallContext* rule);
  ast::ExprPtr build(P::TypedLiteralContext* rule);
  ast::ExprPtr build(P::CastContext* rule);
  ast::ExprPtr build(P::CaseWhenContext* rule);
  ast::ExprPtr build(P::ExtractContext* rule);
  ast::ExprPtr build(P::PositionContext* rule);
  ast::ExprPtr build(P::SubstringContext* rule);
  ast::ExprPtr build(P::TrimContext* rule);

  // nested.cpp
  ast::ExprPtr list(P::ListOfValuesContext* rule);
  ast::ExprPtr build(P::StructContext* rule);
  ast::ExprPtr slice(P::PostfixContext* rule, ast::ExprPtr base, Span span);
  ast::ExprPtr call_argument(P::ArgumentContext* rule, bool may_be_lambda);

  std::string_view text(const antlr4::Token* token) const { return text_of(token, sql_); }
  ast::ExprPtr literal(antlr4::tree::TerminalNode* node) const {
    return literal_of(node->getSymbol(), sql_);
  }

  std::string_view sql_;
  /// Of the expressions that were made since `count_depth` last began.
  uint32_t deepest_ = 0;
  /// Its first term and its `->` are the head of a lambda, whose body is being made.
  P::PredicateContext* arrow_of_lambda_ = nullptr;
};

}  // namespace tenon::frontend
