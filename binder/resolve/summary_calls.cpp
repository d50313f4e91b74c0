#include "binder/resolve/summary_calls.h"

#include <algorithm>

#include "binder/nested_typing.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/typing.h"

namespace tenon::resolve {
namespace {

bool is_aggregate_macro(std::string_view name) {
  return name == "geomean" || name == "geometric_mean" || name == "wavg" ||
         name == "weighted_avg" || name.starts_with("json_group_");
}

/// Such a call has no type either, and so goes with any other.
bool picks_bare_null(std::string_view name, std::span<const ExprPtr> arguments) {
  constexpr auto kPicking = std::to_array<std::string_view>(
      {"min",          "max",          "first",      "last",     "arbitrary",     "any_value",
       "arg_min",      "argmin",       "min_by",     "arg_max",  "argmax",        "max_by",
       "arg_min_null", "arg_max_null", "mode",       "quantile", "quantile_disc", "lag",
       "lead",         "first_value",  "last_value", "nth_value"});
  const auto is_bare = [](const ExprPtr& value) { return value->type.id == TypeId::Null; };
  return std::ranges::contains(kPicking, name) && !arguments.empty() && is_bare(arguments[0]) &&
         (arguments.size() < 3 || is_bare(arguments[2]));
}

bool same_or_absent(const ExprPtr& left, const ExprPtr& right) {
  return left && right ? same_expr(*left, *right) : left == right;
}

bool same_call(const bound::AggregateCall& left, const bound::AggregateCall& right) {
  const auto same_key = [](const bound::OrderKey& one, const bound::OrderKey& other) {
    return one.direction == other.direction && same_expr(*one.value, *other.value);
  };
  return same_expr(*left.call, *right.call) && left.distinct == right.distinct &&
         same_or_absent(left.filter, right.filter) &&
         std::ranges::equal(left.order, right.order, same_key);
}

bool is_quantile(std::string_view name) {
  return name == "quantile_cont" || name == "quantile_disc";
}

/// A negative share counts from the top. As in DuckDB, zero has no sign.
ExprPtr share_in(Direction direction, const ExprPtr& written) {
  ExprPtr share = make_cast(written, TypeId::Double, CastKind::Implicit);
  if (!direction.descending || share->kind != ExprKind::Constant || share->constant.is_null()) {
    return share;
  }
  const double from_top = 0 - share->constant.datum().as<double>();
  return make_constant(Value(TypeId::Double, Datum::of(from_top)), share->span);
}

/// `percentile_cont(0.5) WITHIN GROUP (ORDER BY x)` is `quantile_cont(0.5 ORDER BY x)`.
std::string_view name_within_group(const ast::Expr& call, size_t arguments, size_t keys) {
  if (call.text == "mode" && arguments == 0 && keys == 1) {
    return "mode";
  }
  if ((call.text != "percentile_cont" && call.text != "percentile_disc") || keys != 1 ||
      arguments != 1) {
    fail(call.span,
         "WITHIN GROUP takes one order, after mode(), percentile_cont(p) or percentile_disc(p)");
  }
  return call.text.ends_with("cont") ? "quantile_cont" : "quantile_disc";
}

/// `mode` and the quantiles may leave it to their ORDER BY to name the values.
ExprPtr make_ordered(std::string_view name, std::vector<ExprPtr> arguments,
                     std::vector<bound::OrderKey>& order, Span span) {
  const bool lacks_values =
      is_quantile(name) ? arguments.size() == 1 : name == "mode" && arguments.empty();
  if (lacks_values && order.size() == 1) {
    arguments.insert(arguments.begin(), order[0].value);
  }
  if (is_quantile(name) && !order.empty() && arguments.size() == 2) {
    arguments[1] = share_in(std::exchange(order, {})[0].direction, arguments[1]);
  }
  return make_aggregate(name, std::move(arguments), span);
}

}  // namespace

bool is_summary_call(const ast::Expr& expr) {
  return expr.kind == ast::ExprKind::Call &&
         (expr.clauses || is_aggregate(expr.text) || is_aggregate_macro(expr.text) ||
          std::ranges::contains(kWindowFunctionNames, expr.text));
}

Direction direction_of(const ast::OrderItem& item) {
  return {item.descending.value_or(false), item.nulls_first.value_or(false)};
}

std::vector<ExprPtr> SummaryCalls::bind_arguments(const ast::Expr& call, const Names& names) const {
  std::vector<ExprPtr> arguments;
  if (ExprPtr receiver = receiver_of(call, names)) {
    arguments.push_back(std::move(receiver));
  }
  for (const ast::ExprPtr& argument : call.args) {
    if (argument->kind == ast::ExprKind::Named) {
      refuse("a named argument of " + call.text, argument->span);
    }
    arguments.push_back(bind_expression(*argument, names, nesting_.budget));
  }
  return arguments;
}

std::vector<bound::OrderKey> SummaryCalls::bind_order(const ast::Order& order,
                                                      const Names& names) const {
  std::vector<bound::OrderKey> keys;
  for (const ast::OrderItem& item : order) {
    if (item.value == nullptr) {
      throw Error(ErrorKind::Binder, "ORDER BY ALL cannot stand within a call");
    }
    keys.push_back(
        {make_order_key(bind_expression(*item.value, names, nesting_.budget)), direction_of(item)});
  }
  return keys;
}

bound::AggregateCall SummaryCalls::bind_aggregate(const ast::Expr& call,
                                                  std::vector<ExprPtr> arguments,
                                                  const Names& names) const {
  static const ast::CallClauses kNone;
  const ast::CallClauses& clauses = call.clauses ? *call.clauses : kNone;
  bound::AggregateCall result{.distinct = clauses.distinct,
                              .order = bind_order(clauses.order, names)};
  if (clauses.filter) {
    result.filter = make_condition(bind_expression(*clauses.filter, names, nesting_.budget));
  }
  if (clauses.ignore_nulls) {
    fail(call.span, "IGNORE NULLS is for lag, lead, first_value, last_value and nth_value");
  }
  if (clauses.within_group) {
    const std::string_view name = name_within_group(call, arguments.size(), result.order.size());
    result.call = make_ordered(name, std::move(arguments), result.order, call.span);
  } else if (is_aggregate(call.text)) {
    result.call = make_ordered(call.text, std::move(arguments), result.order, call.span);
  } else if (std::ranges::contains(kWindowFunctionNames, call.text)) {
    fail(call.span, "the window function {} needs OVER", call.text);
  } else {
    make_call(call.text, std::move(arguments), call.span);
    fail(call.span, "{} is no aggregate, so it takes no DISTINCT, ORDER BY, FILTER or OVER",
         call.text);
  }
  if (result.distinct) {
    std::vector<ExprPtr> keys = result.call->args;
    for (ExprPtr& key : keys) {
      const Type given = key->type;
      key = make_key(key, "DISTINCT on");
      if (given.nested && !key->type.nested && call.text != "count") {
        refuse(fmt::format("{}(DISTINCT ...) of a {}", call.text, given.name()), call.span,
               "take the values from a SELECT DISTINCT");
      }
    }
    // A LOOSE_JSON is told apart by its text.
    if (!std::ranges::equal(keys, result.call->args, {}, &Expr::type, &Expr::type)) {
      result.call = make_keyed_aggregate(*result.call, std::move(keys));
    }
  }
  for (const bound::OrderKey& key :
       result.distinct ? result.order : std::vector<bound::OrderKey>()) {
    const auto is_it = [&](const ExprPtr& argument) {
      return same_expr(*make_order_key(argument), *key.value) ||
             (!argument->type.nested &&
              same_expr(*argument, *make_cast(key.value, argument->type, CastKind::Implicit)));
    };
    if (result.call->args.empty() || !is_it(result.call->args[0])) {
      fail(key.value->span, "an aggregate with DISTINCT can be ordered only by its argument");
    }
  }
  return result;
}

ExprPtr SummaryCalls::add_aggregate(bound::AggregateCall call, const Names& names) {
  ColumnMap reads;
  bound::map_exprs(call, [&](const ExprPtr& expr) {
    add_reads(expr, reads);
    return expr;
  });
  if (!reads.empty() && reads.rbegin()->first < first_own_) {
    refuse("an aggregate of an outer query within a subquery", call.call->span,
           "compute it in a subquery in FROM");
  }
  reads = names.subqueries->with_indirect(std::move(reads));
  forbid_aggregates(reads, "within an aggregate");
  forbid_windows(reads, "within an aggregate");
  for (const auto& [result, earlier] : aggregates) {
    if (same_call(earlier, call)) {
      return result;
    }
  }
  ExprPtr result = columns_.add(call.call->type, to_sql(call), call.call->span);
  aggregates.push_back({result, std::move(call)});
  return result;
}

ExprPtr SummaryCalls::expand_json_group(const ast::Expr& call, const Names& names) {
  const Span span = call.span;
  const std::vector<ExprPtr> arguments = bind_arguments(call, names);
  const bool is_array = call.text == "json_group_array";
  if (!is_array && call.text != "json_group_object") {
    refuse("the aggregate " + call.text, span);
  }
  if (call.clauses || arguments.size() != (is_array ? 1 : 2)) {
    fail(span, "{} takes {}, and no clause", call.text,
         is_array ? "one argument" : "a key and a value");
  }
  // Each row's JSON without its brackets.
  std::vector<ExprPtr> parts = arguments;
  parts[0] = is_array ? parts[0] : make_cast(parts[0], TypeId::Varchar, CastKind::Explicit);
  const ExprPtr own = make_call("array_slice",
                                {make_call(is_array ? "json_array" : "json_object", parts, span),
                                 make_number_literal("2", span), make_number_literal("-2", span)},
                                span);
  const ExprPtr all = add_aggregate({make_aggregate("string_agg", {own}, span)}, names);
  const ExprPtr opened =
      make_call("||", {make_string_literal(is_array ? "[" : "{", span), all}, span);
  return make_cast(make_call("||", {opened, make_string_literal(is_array ? "]" : "}", span)}, span),
                   TypeId::Json, CastKind::Explicit);
}

ExprPtr SummaryCalls::expand_macro(const ast::Expr& call, const Names& names) {
  const Span span = call.span;
  const std::vector<ExprPtr> arguments = bind_arguments(call, names);
  const bool is_geometric = call.text.starts_with("geo");
  if (call.clauses || arguments.size() != (is_geometric ? 1 : 2)) {
    fail(span, "{} takes {}, and no clause", call.text,
         is_geometric ? "one argument" : "a value and a weight");
  }
  const auto over_rows = [&](std::string_view name, ExprPtr value) {
    return add_aggregate({make_aggregate(name, {std::move(value)}, span)}, names);
  };
  if (is_geometric) {
    return make_call("exp", {over_rows("avg", make_call("ln", arguments, span))}, span);
  }
  ExprPtr weight = make_case(
      {make_not(make_is_null(arguments[0])), arguments[1], make_number_literal("0", span)}, span);
  return make_call(
      "/", {over_rows("sum", make_call("*", arguments, span)), over_rows("sum", std::move(weight))},
      span);
}

ExprPtr SummaryCalls::bind(const ast::Expr& call, Names names) {
  names.keys = nullptr;
  if (is_aggregate_macro(call.text)) {
    return call.text.starts_with("json") ? expand_json_group(call, names)
                                         : expand_macro(call, names);
  }
  std::vector<ExprPtr> arguments = bind_arguments(call, names);
  if (!is_aggregate(call.text) && !arguments.empty() && arguments.size() < 3) {
    arguments[0] = as_stored(arguments[0]);  // `lag` and its kin only pass it on.
  }
  const ExprPtr result = call.clauses && call.clauses->over
                             ? add_window(call, arguments, names)
                             : add_aggregate(bind_aggregate(call, arguments, names), names);
  return picks_bare_null(call.text, arguments) ? make_null(TypeId::Null, call.span)
                                               : presented(result);
}

void SummaryCalls::forbid_aggregates(const ColumnMap& reads, std::string_view place) const {
  for (const auto& [result, call] : aggregates) {
    if (reads.contains(result->column)) {
      fail_with_hint(result->span, place == "in WHERE" ? "write it in HAVING" : "",
                     "an aggregate cannot stand {}", place);
    }
  }
}

void SummaryCalls::forbid_windows(const ColumnMap& reads, std::string_view place) const {
  for (const bound::WindowCall& call : windows) {
    if (reads.contains(call.result->column)) {
      fail_with_hint(call.result->span, place == "in WHERE" ? "write it in QUALIFY" : "",
                     "a window function cannot stand {}", place);
    }
  }
}

bool SummaryCalls::has_result_in(const ColumnMap& reads) const {
  const auto is_read = [&](const auto& call) { return reads.contains(call.result->column); };
  return std::ranges::any_of(aggregates, is_read) || std::ranges::any_of(windows, is_read);
}

}  // namespace tenon::resolve
