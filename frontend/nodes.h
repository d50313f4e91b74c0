#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "frontend/ast.h"

/// Makes AST nodes, within the limit on nesting.
namespace tenon::frontend {

[[noreturn]] void fail_nesting(Span span);
[[noreturn]] void fail_relations(Span span);
[[noreturn]] void fail_stages(Span span);
[[noreturn]] void fail_columns(Span span);
/// Throws error[unsupported]: "`construct` is not supported".
[[noreturn]] void refuse(std::string_view construct, Span span, std::string_view hint = {});

template <typename... Nodes>
ast::ExprList list_of(Nodes... nodes) {
  ast::ExprList list;
  list.reserve(sizeof...(nodes));
  (list.push_back(std::move(nodes)), ...);
  return list;
}

ast::ExprPtr make_node(ast::ExprKind kind, Span span, std::string_view text = {},
                       ast::ExprList args = {});
ast::ExprPtr make_cast_node(ast::ExprKind kind, Span span, ast::ExprPtr operand,
                            ast::TypeName type);
/// A call that stands for special syntax.
ast::ExprPtr make_builtin_call(Span span, std::string_view name, ast::ExprList args);

/// Whether `x -> y` as the last argument of the function is a lambda, and no JSON path.
bool takes_lambda(std::string_view function);

/// `>=` for `<`.
std::string_view opposite_comparison(std::string_view op);

/// NOT and unary minus, with the rewrites of DuckDB's parser, which show in types and in column
/// names: `NOT a < b` is `a >= b`, and `-(1)` is one number.
ast::ExprPtr make_negation(ast::ExprPtr operand, Span span);
ast::ExprPtr make_minus(ast::ExprPtr operand, Span span);

}  // namespace tenon::frontend
