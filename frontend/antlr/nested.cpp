// Lists, structs, slices, lambdas and named arguments.

#include <utility>

#include "frontend/antlr/builder.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

/// The predicate with which `rule` begins, if that is `term -> term ...`.
P::PredicateContext* leading_arrow(P::ExpressionContext* rule) {
  P::PredicateContext* first = rule->conjunction(0)->predicate(0);
  P::OperationContext* operation = first->operation(0);
  const bool is_arrow = operation != nullptr && operation->start->getType() == P::ARROW &&
                        operation->start->getStopIndex() == operation->start->getStartIndex() + 1;
  return is_arrow && operation->term() != nullptr && first->term()->prefixes.empty() ? first
                                                                                     : nullptr;
}

/// Of `x` or `(x, i)`.
std::vector<std::string> parameters_in(const ast::Expr& written) {
  std::vector<std::string> names;
  const auto add = [&](const ast::Expr& name) {
    if (name.kind != ast::ExprKind::Column || name.path.size() != 1) {
      throw Error(ErrorKind::Syntax, "the parameter of a lambda must be a plain name", name.span);
    }
    names.push_back(name.path[0]);
  };
  if (written.kind != ast::ExprKind::Row) {
    add(written);
  }
  for (const ast::ExprPtr& member : written.args) {
    add(*member);
  }
  return names;
}

}  // namespace

ast::ExprPtr AstBuilder::list(P::ListOfValuesContext* rule) {
  return make_node(ast::ExprKind::List, span_of(rule), rule->ARRAY() ? "ARRAY" : "",
                   expressions(rule->expressionList()));
}

ast::ExprPtr AstBuilder::build(P::StructContext* rule) {
  std::vector<std::string> fields;
  ast::ExprList values;
  for (auto* field : rule->structField()) {
    fields.push_back(name(field->start).text);
    values.push_back(expression(field->expression()));
  }
  ast::ExprPtr node = make_node(ast::ExprKind::Struct, span_of(rule), {}, std::move(values));
  node->path = std::move(fields);
  return node;
}

ast::ExprPtr AstBuilder::slice(P::PostfixContext* rule, ast::ExprPtr base, Span span) {
  const auto end = [&](P::ExpressionContext* written, std::string_view otherwise) {
    return written != nullptr ? expression(written)
                              : make_node(ast::ExprKind::Number, span, otherwise);
  };
  ast::ExprPtr first = end(rule->index, "1");
  ast::ExprPtr node = make_node(ast::ExprKind::Slice, span, rule->index != nullptr ? "<" : "",
                                list_of(std::move(base), std::move(first), end(rule->last, "-1")));
  node->text += rule->last != nullptr ? ">" : "";
  return node;
}

ast::ExprPtr AstBuilder::call_argument(P::ArgumentContext* rule, bool may_be_lambda) {
  P::PredicateContext* const arrow =
      may_be_lambda && rule->children.size() == 1 ? leading_arrow(rule->expression()) : nullptr;
  if (rule->children.size() == 1 && arrow == nullptr) {
    return expression(rule->expression());
  }
  std::vector<std::string> parameters =
      arrow != nullptr ? parameters_in(*postfixed(arrow->term())) : std::vector<std::string>();
  for (auto* parameter : rule->parameters) {
    parameters.push_back(name(parameter).text);
  }
  arrow_of_lambda_ = arrow;
  ast::ExprList value = list_of(expression(rule->expression()));
  if (rule->named != nullptr) {
    return make_node(ast::ExprKind::Named, span_of(rule), name(rule->named).text, std::move(value));
  }
  ast::ExprPtr node = make_node(ast::ExprKind::Lambda, span_of(rule),
                                arrow != nullptr ? "->" : "lambda", std::move(value));
  node->path = std::move(parameters);
  return node;
}

}  // namespace tenon::frontend
