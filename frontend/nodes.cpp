#include "frontend/nodes.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "common/limits.h"

namespace tenon::frontend {

using ast::ExprKind;

void fail_nesting(Span span) {
  throw Error(ErrorKind::Limit,
              fmt::format("the SQL has more than {} levels of nesting", limits::kNesting), span);
}

void fail_relations(Span span) {
  throw Error(ErrorKind::Limit,
              fmt::format("the query reads more than {} relations", limits::kRelations), span);
}

void fail_stages(Span span) {
  throw Error(
      ErrorKind::Limit, fmt::format("the query needs more than {} stages", limits::kStages), span,
      "each GROUP BY, ORDER BY, window and branch of a UNION is one; list rows with VALUES");
}

void fail_columns(Span span) {
  throw Error(ErrorKind::Limit, fmt::format("there are more than {} columns", limits::kColumns),
              span);
}

void refuse(std::string_view construct, Span span, std::string_view hint) {
  throw Error(ErrorKind::Unsupported, fmt::format("{} is not supported", construct), span,
              std::string(hint));
}

ast::ExprPtr make_node(ExprKind kind, Span span, std::string_view text, ast::ExprList args) {
  auto node = std::make_unique<ast::Expr>();
  node->kind = kind;
  node->span = span;
  node->text = text;
  node->args = std::move(args);
  for (const auto& arg : node->args) {
    node->depth = std::max(node->depth, arg->depth + 1);
  }
  if (node->depth > limits::kNesting) {
    fail_nesting(span);
  }
  return node;
}

ast::ExprPtr make_cast_node(ExprKind kind, Span span, ast::ExprPtr operand, ast::TypeName type) {
  auto node = make_node(kind, span, {}, list_of(std::move(operand)));
  node->type = std::make_unique<ast::TypeName>(std::move(type));
  return node;
}

ast::ExprPtr make_builtin_call(Span span, std::string_view name, ast::ExprList args) {
  auto node = make_node(ExprKind::Call, span, name, std::move(args));
  node->path = {"main"};
  return node;
}

bool takes_lambda(std::string_view function) {
  static constexpr auto kEndings =
      std::to_array<std::string_view>({"transform", "apply", "filter", "reduce"});
  const bool has_prefix = function.starts_with("list_") || function.starts_with("array_");
  return std::ranges::contains(kEndings, function.substr(has_prefix ? function.find('_') + 1 : 0));
}

std::string_view opposite_comparison(std::string_view op) {
  // Each comparison stands beside its opposite.
  static constexpr std::array<std::string_view, 8> kOpposites = {
      "=", "!=", "<", ">=", ">", "<=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"};
  return kOpposites[(std::ranges::find(kOpposites, op) - kOpposites.begin()) ^ 1];
}

ast::ExprPtr make_negation(ast::ExprPtr operand, Span span) {
  switch (operand->kind) {
    case ExprKind::Compare:
      operand->text = opposite_comparison(operand->text);
      break;
    case ExprKind::In:
      operand->kind = ExprKind::NotIn;
      break;
    case ExprKind::Is:
      operand->kind = ExprKind::IsNot;
      break;
    case ExprKind::IsNot:
      operand->kind = ExprKind::Is;
      break;
    default:
      return make_node(ExprKind::Not, span, {}, list_of(std::move(operand)));
  }
  operand->span = span;
  return operand;
}

ast::ExprPtr make_minus(ast::ExprPtr operand, Span span) {
  if (operand->kind != ExprKind::Number) {
    return make_node(ExprKind::Operator, span, "-", list_of(std::move(operand)));
  }
  operand->text = operand->text.starts_with('-') ? operand->text.substr(1) : '-' + operand->text;
  operand->span = span;
  return operand;
}

}  // namespace tenon::frontend
