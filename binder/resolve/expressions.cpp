#include "binder/resolve/expressions.h"

#include <algorithm>
#include <array>

#include "binder/nested_typing.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/intervals.h"
#include "binder/resolve/nested_calls.h"
#include "binder/resolve/subqueries.h"
#include "binder/resolve/summary_calls.h"
#include "binder/resolve/type_names.h"
#include "binder/typing.h"
#include "common/names.h"
#include "common/text/convert.h"

namespace tenon::resolve {
namespace {

using Args = std::vector<ExprPtr>;
using Kind = ast::ExprKind;

/// Null if `amount unit` is no interval.
ExprPtr interval_constant(std::string_view amount, std::string_view unit, Span span) {
  Arena arena;
  const auto value = parse_value(TypeId::Interval, fmt::format("{} {}", amount, unit), arena);
  return value ? make_constant(Value(TypeId::Interval, *value), span) : nullptr;
}

ExprPtr bind_duration(const ast::Expr& expr) {
  ExprPtr constant = interval_constant(expr.args[0]->text, expr.text, expr.span);
  if (!constant) {
    fail_with_hint(expr.span, "write 500ms, 10s, 2m, 1h, 1d or an INTERVAL",
                   "this is not a valid duration");
  }
  return constant;
}

ExprPtr bind_interval(const ast::Expr& expr, ExprPtr amount) {
  const auto [function, type] = conversion_of(expr.text);
  amount = make_cast(std::move(amount), TypeId::Double, CastKind::Explicit, expr.span);
  if (type != TypeId::Double) {
    amount = make_cast(make_call("trunc", {std::move(amount)}, expr.span), type, CastKind::Explicit,
                       expr.span);
  }
  return make_call(function, {std::move(amount)}, expr.span);
}

ExprPtr within_nanos(const ExprPtr& one, const ExprPtr& other, const Expr& bound, Span span) {
  const auto interval = bound.constant.datum().as<Interval>();
  if (interval.months != 0) {
    refuse("date_diff_within of months on a TIMESTAMP_NS", bound.span);
  }
  const auto nanos_of = [&](const ExprPtr& time) {
    ExprPtr nanos =
        make_call("epoch_ns", {make_cast(time, TypeId::TimestampNs, CastKind::Implicit)}, span);
    return make_cast(std::move(nanos), TypeId::HugeInt, CastKind::Implicit);
  };
  const auto count = [&](Int128 nanos) {
    return make_constant(Value(TypeId::HugeInt, Datum::of(nanos)), span);
  };
  const Int128 most = interval.total_micros() * 1000;
  return make_between(make_call("-", {nanos_of(other), nanos_of(one)}, span), count(-most),
                      count(most), span);
}

/// `date_diff_within(bound, a, b)` is `b BETWEEN a - bound AND a + bound`.
ExprPtr bind_time_bound(const Args& args, Span span) {
  if (args.size() != 3) {
    fail_with_hint(span, "write date_diff_within(10s, a.ts, b.ts)",
                   "date_diff_within takes a duration and two times");
  }
  ExprPtr bound = args[0];
  if (bound->literal && bound->type.id == TypeId::Varchar) {
    bound = make_cast(bound, TypeId::Interval, CastKind::Implicit, bound->span);
  }
  if (bound->kind != ExprKind::Constant || bound->type.id != TypeId::Interval ||
      bound->constant.is_null() || bound->constant.datum().as<Interval>().total_micros() < 0) {
    fail_with_hint(args[0]->span, "write 10s, 2m or INTERVAL '10' SECOND",
                   "the bound of date_diff_within must be a constant duration, not below zero");
  }
  // Arithmetic goes by microseconds, so that nanoseconds need a test of their own.
  const bool has_nanos = args[1]->type.id == TypeId::TimestampNs;
  ExprPtr within = make_between(
      has_nanos ? make_cast(args[2], TypeId::Timestamp, CastKind::Implicit) : args[2],
      make_call("-", {args[1], bound}, span), make_call("+", {args[1], bound}, span), span);
  return has_nanos
             ? make_and({std::move(within), within_nanos(args[1], args[2], *bound, span)}, span)
             : within;
}

ExprPtr bind_call(const ast::Expr& call, Args args, const Names& names) {
  if (ExprPtr receiver = receiver_of(call, names)) {
    args.insert(args.begin(), std::move(receiver));
  }
  if (call.text == "try" && args.size() == 1) {
    return make_try(args[0], call.span);
  }
  if (call.text == "date" && args.size() == 1) {
    return make_cast(args[0], TypeId::Date, CastKind::Explicit, call.span);
  }
  if (call.text == "date_diff_within") {
    return bind_time_bound(args, call.span);
  }
  if (ExprPtr nested = bind_nested_call(call, args, names)) {
    return nested;
  }
  for (const ast::ExprPtr& arg : call.args) {
    if (arg->kind == Kind::Named) {
      refuse(fmt::format("a named argument of {}", call.text), arg->span);
    }
  }
  return make_call(call.text, std::move(args), call.span);
}

ExprPtr bind_simple_case(Args args, Span span) {
  const ExprPtr subject = args.front();
  args.erase(args.begin());
  for (size_t i = 0; i + 1 < args.size(); i += 2) {
    args[i] = make_compare(CompareOp::Equal, subject, args[i], args[i]->span);
  }
  return make_case(std::move(args), span);
}

ExprPtr bind_predicate(const ast::Expr& expr, Args args) {
  const Span span = expr.span;
  switch (expr.kind) {
    case Kind::Compare:
      return make_compare(compare_op(expr.text), args[0], args[1], span);
    case Kind::And:
      return make_and(std::move(args), span);
    case Kind::Or:
      return make_or(std::move(args), span);
    case Kind::Not:
      return make_not(args[0], span);
    case Kind::IsNull:
      return make_is_null(args[0], span);
    case Kind::IsNotNull:
      return make_not(make_is_null(args[0], span), span);
    case Kind::Is:
    case Kind::IsNot:
      return make_compare(expr.kind == Kind::Is ? CompareOp::NotDistinct : CompareOp::Distinct,
                          make_cast(args[0], TypeId::Boolean, CastKind::Explicit, span),
                          make_boolean(expr.text == "true", span), span);
    case Kind::Between:
      return make_between(args[0], args[1], args[2], span);
    default:
      break;
  }
  ExprPtr value = args.front();
  args.erase(args.begin());
  ExprPtr in = make_in(std::move(value), std::move(args), span);
  return expr.kind == Kind::NotIn ? make_not(std::move(in), span) : in;
}

/// A subquery, or the call of an aggregate or a window function, as the column that will hold it.
[[gnu::noinline]] ExprPtr bind_collected(const ast::Expr& expr, Names names) {
  if (expr.query && names.lambda != nullptr) {
    fail(expr.span, "a subquery cannot stand in a lambda");
  }
  names.lambda = nullptr;
  if (expr.query && names.subqueries == nullptr) {
    refuse("a subquery in this place", expr.span);
  }
  if (!expr.query && names.calls == nullptr) {
    fail(expr.span, "an aggregate or a window function cannot stand in this place");
  }
  return expr.query ? names.subqueries->bind(expr, names) : names.calls->bind(expr, names);
}

/// Not inlined, so that its frame is no part of the recursion.
[[gnu::noinline]] ExprPtr bind_node(const ast::Expr& expr, Args& args, const Names& names) {
  const Span span = expr.span;
  switch (expr.kind) {
    case Kind::Null:
      return make_null(TypeId::Null, span);
    case Kind::Boolean:
      return make_boolean(expr.text == "true", span);
    case Kind::Number:
      return make_number_literal(expr.text, span);
    case Kind::String:
      return expr.is_parameter ? make_parameter(expr.text, span)
                               : make_string_literal(expr.text, span);
    case Kind::Default:
      fail(span, "DEFAULT can only be a whole value of an INSERT");
    case Kind::List:
      return make_call("list_value", std::move(args), span);
    case Kind::Struct:
      return make_struct(expr.path, std::move(args), span);
    case Kind::Named:
      return args[0];
    case Kind::Row:
      refuse("making a row value", span);
    case Kind::Duration:
      return bind_duration(expr);
    case Kind::Interval:
      return bind_interval(expr, args[0]);
    case Kind::Column:
    case Kind::Positional:
      return resolve_reference(expr, names).value;
    case Kind::Field:
      return make_struct_field(args[0], expr.text, span);
    case Kind::Subscript:
      return make_subscript(args[0], args[1], span);
    case Kind::Slice:
      return make_call("array_slice", std::move(args), span);
    case Kind::Operator:
      return make_call(expr.text, std::move(args), span);
    case Kind::Call:
      return bind_call(expr, std::move(args), names);
    case Kind::Case:
      return make_case(std::move(args), span);
    case Kind::SimpleCase:
      return bind_simple_case(std::move(args), span);
    case Kind::Cast:
    case Kind::TryCast:
      return presented(make_cast(args[0], resolve_type(*expr.type),
                                 expr.kind == Kind::Cast ? CastKind::Explicit : CastKind::Try,
                                 span));
    default:
      return bind_predicate(expr, std::move(args));
  }
}

}  // namespace

CompareOp compare_op(std::string_view name) {
  // In the order of CompareOp.
  static constexpr std::array<std::string_view, 8> kNames = {
      "=", "!=", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM", "IS DISTINCT FROM"};
  return static_cast<CompareOp>(std::ranges::find(kNames, name) - kNames.begin());
}

ExprPtr receiver_of(const ast::Expr& call, const Names& names) {
  const bool has_schema = call.path.size() == 1 && (same_name(call.path[0], "main") ||
                                                    same_name(call.path[0], "pg_catalog"));
  return call.path.empty() || has_schema ? nullptr
                                         : resolve_path(call.path, call.span, names).value;
}

ExprPtr bind_expression(const ast::Expr& expr, const Names& names, Budget& budget) {
  budget.spend(1, expr.span);
  if (expr.query || is_summary_call(expr)) {
    return bind_collected(expr, names);
  }
  if (expr.kind == Kind::Lambda || (!expr.args.empty() && expr.args.back()->kind == Kind::Lambda)) {
    return bind_lambda_call(expr, names, budget);
  }
  const uint64_t used_before = budget.memory().used();
  Args args;
  args.reserve(expr.args.size());
  for (const auto& arg : expr.args) {
    args.push_back(bind_expression(*arg, names, budget));
  }
  ExprPtr node = bind_node(expr, args, names);
  if (node->kind == ExprKind::Constant) {
    // Its arguments have been folded away.
    budget.memory().give_back(budget.memory().used() - used_before);
  }
  budget.keep(*node, expr.span);
  return node;
}

}  // namespace tenon::resolve
