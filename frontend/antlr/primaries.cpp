#include <typeinfo>

#include "common/names.h"
#include "frontend/antlr/builder.h"
#include "frontend/lexemes.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

using ast::ExprKind;

/// The alternative of `primary` that matched, or null. Much cheaper than a dynamic_cast that fails.
template <typename Alternative>
Alternative* as(P::PrimaryContext* rule) {
  return typeid(*rule) == typeid(Alternative) ? static_cast<Alternative*>(rule) : nullptr;
}

ast::ExprPtr cast_to(std::string_view type, ast::ExprPtr operand, Span span) {
  return make_cast_node(ExprKind::Cast, span, std::move(operand),
                        {.name = std::string(type), .span = span});
}

}  // namespace

ast::ExprList AstBuilder::expressions(P::ExpressionListContext* rule) {
  ast::ExprList list;
  if (rule != nullptr) {
    for (auto* entry : rule->expression()) {
      list.push_back(expression(entry));
    }
  }
  return list;
}

ast::ExprPtr AstBuilder::postfixed(P::TermContext* rule) {
  auto* first = rule->primary();
  ast::ExprPtr node = primary(first);
  const bool is_bare_name = as<P::ColumnContext>(first) != nullptr;
  for (auto* suffix : rule->postfix()) {
    const bool extends_path = is_bare_name && node->kind == ExprKind::Column;
    node = postfix(suffix, std::move(node), extends_path);
  }
  return node;
}

ast::ExprPtr AstBuilder::postfix(P::PostfixContext* rule, ast::ExprPtr base, bool extends_path) {
  const Span span = {base->span.begin, span_of(rule).end};
  if (rule->type()) {
    return make_cast_node(ExprKind::Cast, span, std::move(base), type(rule->type()));
  }
  if (rule->slice != nullptr) {
    return slice(rule, std::move(base), span);
  }
  if (!rule->label()) {
    if (rule->index == nullptr) {
      throw Error(ErrorKind::Syntax, "a subscript cannot be empty", span_of(rule));
    }
    return make_node(ExprKind::Subscript, span, {},
                     list_of(std::move(base), expression(rule->index)));
  }
  if (rule->arguments()) {
    // In `x.f()`, only the binder can tell whether `x` is a schema or the first argument.
    std::vector<std::string> qualifier = extends_path ? base->path : std::vector<std::string>();
    ast::ExprPtr node = call(rule->label()->start, rule->arguments(),
                             extends_path ? ast::ExprList() : list_of(std::move(base)));
    node->path = std::move(qualifier);
    node->span = span;
    return node;
  }
  if (!extends_path) {
    return make_node(ExprKind::Field, span, name(rule->label()).text, list_of(std::move(base)));
  }
  base->path.push_back(name(rule->label()).text);
  base->span = span;
  return base;
}

ast::ExprPtr AstBuilder::primary(P::PrimaryContext* rule) {
  if (auto* node = as<P::ColumnContext>(rule)) {
    return build(node);
  }
  if (as<P::LiteralContext>(rule)) {
    return literal_of(rule->start, sql_);
  }
  if (auto* node = as<P::ParenthesisedContext>(rule)) {
    return parenthesised(node);
  }
  if (auto* node = as<P::SubqueryContext>(rule)) {
    return with_query(ExprKind::Subquery, span_of(rule),
                      [&] { return plain_query(node->plainQuery()); });
  }
  if (auto* node = as<P::ExistsContext>(rule)) {
    return with_query(ExprKind::Exists, span_of(rule), [&] { return query(node->query()); });
  }
  if (auto* node = as<P::CallContext>(rule)) {
    return build(node);
  }
  if (auto* node = as<P::TypedLiteralContext>(rule)) {
    return build(node);
  }
  if (auto* node = as<P::IntervalLiteralContext>(rule)) {
    return interval(node->interval());
  }
  if (auto* node = as<P::CastContext>(rule)) {
    return build(node);
  }
  if (auto* node = as<P::CaseWhenContext>(rule)) {
    return build(node);
  }
  if (auto* node = as<P::ExtractContext>(rule)) {
    return build(node);
  }
  if (auto* node = as<P::PositionContext>(rule)) {
    return build(node);
  }
  if (auto* node = as<P::SubstringContext>(rule)) {
    return build(node);
  }
  if (auto* node = as<P::TrimContext>(rule)) {
    return build(node);
  }
  if (auto* node = as<P::ListContext>(rule)) {
    return list(node->listOfValues());
  }
  if (auto* node = as<P::StructContext>(rule)) {
    return build(node);
  }
  return make_node(ExprKind::Positional, span_of(rule), text(rule->stop));
}

ast::ExprPtr AstBuilder::call(const antlr4::Token* function, P::ArgumentsContext* rule,
                              ast::ExprList args) {
  const Span span = {span_of(function).begin, span_of(rule).end};
  const std::string lower = lower_ascii(name(function).text);
  if (rule->STAR() && lower != "count") {
    refuse("* as an argument", span);
  }
  for (auto* argument : rule->argument()) {
    if (argument->expression()) {
      args.push_back(
          call_argument(argument, takes_lambda(lower) && argument == rule->argument().back()));
    } else if (lower == "date_diff_within" && args.empty()) {
      args.push_back(make_node(ExprKind::Duration, span_of(argument), text(argument->stop),
                               list_of(literal(argument->NUMBER()))));
    } else {
      throw Error(ErrorKind::Syntax, "expected , or ) after this number", span_of(argument));
    }
  }
  ast::ExprPtr node = make_node(ExprKind::Call, span, lower, std::move(args));
  add_call_clauses(rule, *node);
  return node;
}

ast::ExprPtr AstBuilder::interval(P::IntervalContext* rule) {
  const Span span = span_of(rule);
  ast::ExprPtr amount = rule->expression() ? expression(rule->expression())
                        : rule->STRING()   ? literal(rule->STRING())
                                           : literal(rule->NUMBER());
  if (rule->NUMBER() && amount->text.find_first_not_of("0123456789") != std::string::npos) {
    throw Error(ErrorKind::Syntax, "INTERVAL takes a whole number here", amount->span,
                "put a fraction in quotes or in parentheses");
  }
  if (!rule->UNIT()) {
    return cast_to("interval", std::move(amount), span);
  }
  return make_node(ExprKind::Interval, span, interval_unit(lower_ascii(text(rule->stop))),
                   list_of(std::move(amount)));
}

ast::ExprPtr AstBuilder::build(P::ColumnContext* rule) {
  ast::ExprPtr node = make_node(ExprKind::Column, span_of(rule));
  node->path.push_back(name(rule).text);
  return node;
}

ast::ExprPtr AstBuilder::build(P::CallContext* rule) {
  ast::ExprPtr node = call(rule->start, rule->arguments(), {});
  if (!rule->STRING()) {
    return node;
  }
  // `DECIMAL(4, 1) '1.5'` reads like a call, up to its string.
  ast::ExprPtr value = cast_to(node->text, literal(rule->STRING()), span_of(rule));
  for (const auto& size : node->args) {
    if (size->kind != ExprKind::Number || node->args.size() > 2) {
      throw Error(ErrorKind::Syntax, "unexpected string", value->args[0]->span);
    }
    value->type->modifiers.push_back(size->text);
  }
  return value;
}

ast::ExprPtr AstBuilder::build(P::TypedLiteralContext* rule) {
  std::string type = lower_ascii(name(rule).text);
  if (type == "x" || type == "b") {
    refuse("a hexadecimal or bit string", span_of(rule), "write a BLOB as '\\xAB'::BLOB");
  }
  type += rule->PRECISION() ? " precision" : "";
  if (auto* zone = rule->timeZone()) {
    type += zone->WITH() ? " with time zone" : " without time zone";
  }
  return cast_to(type == "n" ? "varchar" : type, literal(rule->STRING()), span_of(rule));
}

ast::ExprPtr AstBuilder::build(P::CastContext* rule) {
  ast::ExprPtr value = expression(rule->expression());
  return make_cast_node(rule->CAST() ? ExprKind::Cast : ExprKind::TryCast, span_of(rule),
                        std::move(value), type(rule->type()));
}

ast::ExprPtr AstBuilder::build(P::CaseWhenContext* rule) {
  ast::ExprList args;
  if (rule->subject != nullptr) {
    args.push_back(expression(rule->subject));
  }
  for (auto* when : rule->whenClause()) {
    args.push_back(expression(when->expression(0)));
    args.push_back(expression(when->expression(1)));
  }
  args.push_back(rule->other != nullptr ? expression(rule->other)
                                        : make_node(ExprKind::Null, span_of(rule->stop)));
  return make_node(rule->subject != nullptr ? ExprKind::SimpleCase : ExprKind::Case, span_of(rule),
                   {}, std::move(args));
}

ast::ExprPtr AstBuilder::build(P::ExtractContext* rule) {
  ast::Name part = rule->name() ? name(rule->name()) : name(rule->STRING()->getSymbol());
  if (rule->name() && rule->name()->start->getType() == P::UNIT) {
    part.text = interval_unit(lower_ascii(part.text));
  }
  return make_builtin_call(
      span_of(rule), "date_part",
      list_of(make_node(ExprKind::String, part.span, part.text), expression(rule->expression())));
}

ast::ExprPtr AstBuilder::build(P::PositionContext* rule) {
  return make_builtin_call(span_of(rule), "position",
                           list_of(operand(rule->operand(1)), operand(rule->operand(0))));
}

ast::ExprPtr AstBuilder::build(P::SubstringContext* rule) {
  auto* range = rule->substringRange();
  ast::ExprList args = expressions(range->expressionList());
  if (range->first != nullptr) {
    args.push_back(expression(range->first));
    if (range->length != nullptr) {
      args.push_back(expression(range->length));
    }
  } else if (range->length != nullptr) {
    args.push_back(make_node(ExprKind::Number, span_of(range), "1"));
    args.push_back(cast_to("integer", expression(range->length), span_of(range)));
  }
  args.insert(args.begin(), expression(rule->expression()));
  return make_builtin_call(span_of(rule), "substring", std::move(args));
}

ast::ExprPtr AstBuilder::build(P::TrimContext* rule) {
  ast::ExprList args = expressions(rule->expressionList());
  if (rule->expression()) {
    // Before FROM stand the characters to remove, which are the last argument.
    args.insert(rule->FROM() ? args.end() : args.begin(), expression(rule->expression()));
  }
  const std::string_view function = rule->LEADING() ? "ltrim" : rule->TRAILING() ? "rtrim" : "trim";
  return make_builtin_call(span_of(rule), function, std::move(args));
}

}  // namespace tenon::frontend
