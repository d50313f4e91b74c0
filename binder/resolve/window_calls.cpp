// The calls that have OVER.

#include <algorithm>

#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/resolve/named_windows.h"
#include "binder/resolve/summary_calls.h"
#include "binder/typing.h"

namespace tenon::resolve {
namespace {

WindowFunction window_function(std::string_view name) {
  name = name == "first"        ? "first_value"
         : name == "last"       ? "last_value"
         : name == "rank_dense" ? "dense_rank"
                                : name;
  return static_cast<WindowFunction>(std::ranges::find(kWindowFunctionNames, name) -
                                     kWindowFunctionNames.begin());
}

ExprPtr as_bigint(ExprPtr value) {
  return make_cast(std::move(value), TypeId::BigInt, CastKind::Implicit);
}

/// Casts the arguments of a function that is no aggregate, and gives its type.
Type settle_arguments(WindowFunction function, std::vector<ExprPtr>& arguments, Span span) {
  using enum WindowFunction;
  const bool shifts = function == Lag || function == Lead;
  const size_t least = function < Ntile ? 0 : function == NthValue ? 2 : 1;
  if (arguments.size() < least || arguments.size() > (shifts ? 3 : least)) {
    fail(span, "{} takes {}{} arguments", kWindowFunctionNames[std::to_underlying(function)], least,
         shifts ? " to 3" : "");
  }
  if (function <= Ntile) {
    std::ranges::transform(arguments, arguments.begin(), as_bigint);
    return function == PercentRank || function == CumeDist ? TypeId::Double : TypeId::BigInt;
  }
  arguments[0] = make_result(arguments[0]);
  if (arguments.size() > 1) {
    arguments[1] = as_bigint(arguments[1]);
  }
  if (arguments.size() > 2) {
    arguments[2] = make_cast(arguments[2], arguments[0]->type, CastKind::Implicit);
  }
  return arguments[0]->type;
}

/// The value of the order key at an edge that lies `distance` away.
ExprPtr range_edge(const bound::OrderKey& key, FrameEdge edge, const ExprPtr& distance) {
  if (distance->type.id == TypeId::Null) {
    fail(distance->span, "the distance of a RANGE cannot be NULL");
  }
  const bool is_above = (edge == FrameEdge::Following) != key.direction.descending;
  return make_result(make_call(is_above ? "+" : "-", {key.value, distance}, distance->span));
}

/// Makes the edges values of the order key, and gives all three one type.
void settle_range(bound::WindowCall& call, Span span) {
  if (call.order.size() != 1) {
    fail(span, "a RANGE with a distance needs exactly one ORDER BY expression");
  }
  std::vector<ExprPtr*> values = {&call.order[0].value};
  for (const auto& [edge, value] :
       {std::pair(call.frame.start, &call.start), std::pair(call.frame.end, &call.end)}) {
    if (*value != nullptr) {
      *value = range_edge(call.order[0], edge, *value);
      values.push_back(value);
    }
  }
  const Type type = common_type(std::array{*values[0], *values[1], *values.back()}, span);
  for (ExprPtr* value : values) {
    *value = make_cast(*value, type, CastKind::Implicit);
  }
}

}  // namespace

void SummaryCalls::bind_frame(const ast::Window& written, const Names& names,
                              bound::WindowCall& call) const {
  const auto distance_of = [&](const ast::ExprPtr& distance) -> ExprPtr {
    ExprPtr value = distance ? bind_expression(*distance, names, nesting_.budget) : nullptr;
    return value && call.frame.unit != FrameUnit::Range ? as_bigint(std::move(value)) : value;
  };
  call.frame = written.frame.value_or(FrameShape());
  call.start = distance_of(written.start);
  call.end = distance_of(written.end);
  if (call.frame.unit == FrameUnit::Range && (call.start || call.end)) {
    settle_range(call, (written.start ? written.start : written.end)->span);
  }
}

ExprPtr SummaryCalls::add_window(const ast::Expr& call, std::vector<ExprPtr> arguments,
                                 const Names& names) {
  const ast::CallClauses& clauses = *call.clauses;
  if (!clauses.order.empty()) {
    refuse("ORDER BY among the arguments of a window function", call.span);
  }
  bound::WindowCall result{.function = window_function(call.text),
                           .ignore_nulls = clauses.ignore_nulls};
  Type type;
  if (result.function == WindowFunction::Aggregate) {
    result.aggregate = bind_aggregate(call, std::move(arguments), names);
    type = result.aggregate.call->type;
  } else if (clauses.distinct || clauses.filter) {
    fail(call.span, "{} takes neither DISTINCT nor FILTER", call.text);
  } else {
    result.arguments = std::move(arguments);
    type = settle_arguments(result.function, result.arguments, call.span);
  }
  const WholeWindow window = whole_window(*clauses.over, named_);
  for (const ast::ExprPtr& key : *window.partition) {
    result.partition.push_back(
        make_key(bind_expression(*key, names, nesting_.budget), "partitioning by"));
  }
  result.order = bind_order(*window.order, names);
  bind_frame(*window.framed, names, result);

  ColumnMap reads;
  bound::map_exprs(result, [&](const ExprPtr& expr) {
    add_reads(expr, reads);
    return expr;
  });
  forbid_windows(names.subqueries->with_indirect(std::move(reads)), "within a window function");
  result.result = columns_.add(std::move(type), to_sql(result), call.span);
  return windows.emplace_back(std::move(result)).result;
}

}  // namespace tenon::resolve
