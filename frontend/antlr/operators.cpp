#include "frontend/antlr/builder.h"
#include "frontend/nodes.h"
#include "frontend/operator_stack.h"

namespace tenon::frontend {
namespace {

using ast::ExprKind;

Operator infix_operator(const antlr4::Token* token, std::string_view sql) {
  Operator op{text_of(token, sql), Precedence::Other, span_of(token)};
  switch (token->getType()) {
    case P::EQUALS:
    case P::COMPARISON:
      op.precedence = Precedence::Comparison;
      break;
    case P::ARROW:
      op.precedence = Precedence::Arrow;
      break;
    case P::PLUS:
    case P::MINUS:
      op.precedence = Precedence::Additive;
      break;
    case P::STAR:
    case P::DIVIDE:
    case P::MODULO:
      op.precedence = Precedence::Multiplicative;
      break;
    case P::POWER:
      op.precedence = Precedence::Power;
      break;
    default:
      break;
  }
  return op;
}

Operator prefix_operator(const antlr4::Token* token, std::string_view sql) {
  if (token->getType() == P::NOT) {
    return {"NOT", Precedence::Not, span_of(token), 1};
  }
  const bool is_sign = token->getType() == P::MINUS || token->getType() == P::PLUS;
  return {text_of(token, sql), is_sign ? Precedence::Sign : Precedence::Other, span_of(token), 1};
}

/// An infix operator that is spelled in words.
Operator word_operator(P::OperationContext* rule) {
  const bool negated = rule->NOT() != nullptr;
  const Span span = span_of(rule->start);
  if (rule->DISTINCT()) {
    return {negated ? "IS NOT DISTINCT FROM" : "IS DISTINCT FROM", Precedence::Is, span};
  }
  if (rule->ZONE()) {
    return {"AT TIME ZONE", Precedence::Zone, span};
  }
  if (rule->LIKE()) {
    return {negated ? "!~~" : "~~", Precedence::Pattern, span};
  }
  if (rule->ILIKE()) {
    return {negated ? "!~~*" : "~~*", Precedence::Pattern, span};
  }
  if (rule->BETWEEN()) {
    return {"BETWEEN", Precedence::Pattern, span, 3, negated};
  }
  return {rule->GLOB() ? "~~~" : "~", Precedence::Pattern, span, 2, negated};
}

/// IS NULL, IS NOT TRUE and the like.
void apply_test(P::OperationContext* rule, OperatorStack& stack) {
  ast::ExprPtr operand = stack.take_operand(Precedence::Is);
  const Span span = {operand->span.begin, span_of(rule).end};
  const bool negated = rule->NOT() || rule->NOTNULL();
  const std::string_view truth = rule->TRUE_() ? "true" : rule->FALSE_() ? "false" : "";
  const ExprKind kind = truth.empty() ? (negated ? ExprKind::IsNotNull : ExprKind::IsNull)
                                      : (negated ? ExprKind::IsNot : ExprKind::Is);
  stack.push_operand(make_node(kind, span, truth, list_of(std::move(operand))));
}

/// Adds an argument of an AND or an OR. One of the same kind gives its own arguments.
void add_flattened(ExprKind kind, ast::ExprPtr arg, ast::ExprList& args) {
  if (arg->kind == kind) {
    std::ranges::move(arg->args, std::back_inserter(args));
  } else {
    args.push_back(std::move(arg));
  }
}

/// `x IN ((SELECT ...))` is no list of one value.
ast::ExprPtr make_in_node(Span span, ast::ExprList args) {
  ast::ExprPtr node = make_node(ExprKind::In, span, {}, std::move(args));
  if (node->args.size() == 2 && node->args[1]->kind == ExprKind::Subquery) {
    node->kind = ExprKind::Any;
    node->text = "=";
    node->query = std::move(node->args[1]->query);
    node->args.pop_back();
  }
  return node;
}

}  // namespace

ast::ExprPtr AstBuilder::expression(P::ExpressionContext* rule) {
  if (rule->children.size() == 1) {
    return conjunction(static_cast<P::ConjunctionContext*>(rule->children[0]));
  }
  ast::ExprList args;
  for (auto* child : rule->conjunction()) {
    add_flattened(ExprKind::Or, conjunction(child), args);
  }
  return make_node(ExprKind::Or, span_of(rule), {}, std::move(args));
}

ast::ExprPtr AstBuilder::conjunction(P::ConjunctionContext* rule) {
  if (rule->children.size() == 1) {
    return predicate(static_cast<P::PredicateContext*>(rule->children[0]));
  }
  ast::ExprList args;
  for (auto* child : rule->predicate()) {
    add_flattened(ExprKind::And, predicate(child), args);
  }
  return make_node(ExprKind::And, span_of(rule), {}, std::move(args));
}

ast::ExprPtr AstBuilder::predicate(P::PredicateContext* rule) {
  OperatorStack stack;
  const auto operations = rule->operation();
  const size_t skipped = rule == arrow_of_lambda_ ? 1 : 0;
  push_term(skipped > 0 ? operations[0]->term() : rule->term(), stack);
  for (auto* operation : std::span(operations).subspan(skipped)) {
    push_operation(operation, stack);
  }
  ast::ExprPtr node = stack.finish();
  deepest_ = std::max(deepest_, node->depth);
  return node;
}

ast::ExprPtr AstBuilder::operand(P::OperandContext* rule) {
  OperatorStack stack;
  const auto terms = rule->term();
  const auto operators = rule->infix();
  for (size_t i = 0; i < terms.size(); ++i) {
    if (i > 0) {
      stack.push_infix(infix_operator(operators[i - 1]->start, sql_));
    }
    push_term(terms[i], stack);
  }
  return stack.finish();
}

void AstBuilder::push_term(P::TermContext* rule, OperatorStack& stack) {
  for (const antlr4::Token* prefix : rule->prefixes) {
    stack.push_prefix(prefix_operator(prefix, sql_));
  }
  stack.push_operand(postfixed(rule));
}

void AstBuilder::push_operation(P::OperationContext* rule, OperatorStack& stack) {
  auto* right = rule->term();
  if (right == nullptr) {
    rule->infix() ? apply_any(rule, stack)
    : rule->IN()  ? apply_in(rule, stack)
                  : apply_test(rule, stack);
    return;
  }
  if (rule->infix()) {
    stack.push_infix(infix_operator(rule->start, sql_));
  } else if (rule->ESCAPE()) {
    stack.push_escape(span_of(rule->start));
  } else {
    stack.push_infix(word_operator(rule));
    if (rule->BETWEEN()) {
      stack.push_operand(operand(rule->operand()));
    }
  }
  push_term(right, stack);
}

void AstBuilder::apply_any(P::OperationContext* rule, OperatorStack& stack) {
  const Operator op = infix_operator(rule->start, sql_);
  if (op.precedence != Precedence::Comparison) {
    refuse("ANY or ALL with an operator that is no comparison", op.span);
  }
  ast::ExprPtr value = stack.take_operand(Precedence::Comparison);
  const Span span = {value->span.begin, span_of(rule).end};
  const std::string_view written = text(rule->start);
  std::string_view test = written == "==" ? "=" : written == "<>" ? "!=" : written;
  test = rule->ALL() ? opposite_comparison(test) : test;
  ast::ExprPtr node;
  if (rule->query()) {
    node = with_query(
        ExprKind::Any, span, [&] { return query(rule->query()); }, list_of(std::move(value)));
    node->text = test;
  } else if (test == "=") {
    node = make_builtin_call(span, "equals_any",
                             list_of(std::move(value), expression(rule->expression())));
  } else {
    refuse("this comparison with ANY or ALL of a list", span,
           "write (SELECT unnest(...)) for the list");
  }
  stack.push_operand(rule->ALL() ? make_negation(std::move(node), span) : std::move(node));
}

ast::ExprPtr AstBuilder::in_subquery(P::OperationContext* rule, ast::ExprPtr value, Span span) {
  const auto build = [&] {
    if (rule->plainQuery()) {
      return plain_query(rule->plainQuery());
    }
    ast::QueryPtr result = combined(query(rule->query()), rule->setOperation());
    add_tail(rule->queryTail(), *result);
    return result;
  };
  ast::ExprPtr node = with_query(ExprKind::Any, span, build, list_of(std::move(value)));
  node->text = "=";
  return node;
}

/// Without parentheses, IN looks into a string, a list or a map.
ast::ExprPtr AstBuilder::container(P::OperationContext* rule) {
  if (rule->type()) {
    return make_cast_node(rule->CAST() ? ExprKind::Cast : ExprKind::TryCast, span_of(rule),
                          expression(rule->expression()), type(rule->type()));
  }
  auto* named = rule->qualifiedName();
  if (named == nullptr) {
    return rule->STRING() ? literal(rule->STRING()) : list(rule->listOfValues());
  }
  ast::ExprPtr node = rule->arguments() ? call(named->stop, rule->arguments(), {})
                                        : make_node(ExprKind::Column, span_of(named));
  node->path = path(named).parts;
  node->path.resize(node->path.size() - (rule->arguments() ? 1 : 0));
  return node;
}

void AstBuilder::apply_in(P::OperationContext* rule, OperatorStack& stack) {
  ast::ExprPtr value = stack.take_operand(Precedence::Pattern);
  const Span span = {value->span.begin, span_of(rule).end};
  ast::ExprPtr node;
  if (rule->plainQuery() || rule->query()) {
    node = in_subquery(rule, std::move(value), span);
  } else if (rule->row()) {
    ast::ExprList args = row(rule->row());
    args.insert(args.begin(), std::move(value));
    node = make_in_node(span, std::move(args));
  } else {
    node = make_node(ExprKind::Call, span, "contains", list_of(container(rule), std::move(value)));
  }
  stack.push_operand(rule->NOT() ? make_negation(std::move(node), span) : std::move(node));
}

}  // namespace tenon::frontend
