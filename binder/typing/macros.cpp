// The functions that stand for other expressions.

#include <algorithm>
#include <array>
#include <cstdint>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/nested_typing.h"
#include "binder/typing.h"
#include "binder/typing/node.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "common/text/scanner.h"

namespace tenon {
namespace {

using Args = std::vector<ExprPtr>;
using typing::call_function;

/// With a constant part, date_part is the function that has the part's name.
ExprPtr call_date_part(Args args, Span span) {
  constexpr std::array<std::string_view, 21> kFunctions = {
      "millennium", "century",   "decade",  "year",     "quarter",     "month",       "week",
      "day",        "hour",      "minute",  "second",   "millisecond", "microsecond", "dayofweek",
      "isodow",     "dayofyear", "isoyear", "yearweek", "era",         "epoch",       "julian"};
  const Expr& name = *args[0];
  if (name.kind != ExprKind::Constant || name.constant.is_null() ||
      name.type.id != TypeId::Varchar || typing::is_null_constant(*args[1])) {
    return call_function("date_part", std::move(args), span);
  }
  const std::string lower = lower_ascii(name.constant.datum().bytes());
  if (lower == "timezone" || lower == "timezone_hour" || lower == "timezone_minute") {
    return call_function(lower, {args[1]}, span);
  }
  const std::optional<DatePart> part = parse_date_part(lower);
  if (!part) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("the date part '{}' is not supported",
                            printable(name.constant.datum().bytes())),
                span, fmt::format("the parts are {}", fmt::join(kFunctions, ", ")));
  }
  return call_function(kFunctions[static_cast<size_t>(*part)], {args[1]}, span);
}

ExprPtr call_nullif(Args args, Span span) {
  ExprPtr equal = make_compare(CompareOp::Equal, args[0], args[1], span);
  return make_case({std::move(equal), make_null(), args[0]}, span);
}

ExprPtr call_fdiv(Args args, Span span) {
  return call_function("floor", {call_function("/", std::move(args), span)}, span);
}

ExprPtr call_fmod(Args args, Span span) {
  ExprPtr multiple = call_function("*", {args[1], call_fdiv(args, span)}, span);
  return call_function("-", {args[0], std::move(multiple)}, span);
}

/// Halves go to the even neighbour: such a value is halved, rounded and doubled.
ExprPtr call_round_even(Args args, Span span) {
  const auto number = [&](std::string_view text) { return make_number_literal(text, span); };
  const auto call = [&](std::string_view name, Args operands) {
    return call_function(name, std::move(operands), span);
  };
  const ExprPtr unit = call("pow", {number("10"), call("+", {args[1], number("1")})});
  const ExprPtr digit = call("%", {call("*", {call("abs", {args[0]}), unit}), number("10")});
  const ExprPtr half = call("round", {call("/", {args[0], number("2")}), args[1]});
  return make_case({make_compare(CompareOp::Equal, digit, number("5"), span),
                    call("*", {half, number("2")}), call("round", std::move(args))},
                   span);
}

ExprPtr call_date_add(Args args, Span span) {
  return call_function("+", std::move(args), span);
}

ExprPtr call_full_match(Args args, Span span) {
  return call_function("regexp_full_match", std::move(args), span);
}

ExprPtr call_no_full_match(Args args, Span span) {
  return make_not(call_full_match(std::move(args), span), span);
}

ExprPtr call_typeof(Args args, Span span) {
  const Type& type = args[0]->type;
  return make_constant(Value(TypeId::Varchar, Datum::of_bytes(type.name())), span);
}

template <TypeId Type>
ExprPtr call_clock(Args args, Span span) {
  ExprPtr now = call_function("now", std::move(args), span);
  now = Type == TypeId::Time ? make_cast(now, TypeId::Timestamp, CastKind::Explicit) : now;
  return make_cast(now, Type, CastKind::Explicit);
}

/// A constant key, index or path as steps that can follow other steps, or nothing.
std::optional<std::string> steps_of(const Expr& path) {
  if (path.kind != ExprKind::Constant || path.constant.is_null()) {
    return std::nullopt;
  }
  const std::string text = format_value(path.type, path.constant.datum());
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (path.type.id != TypeId::Varchar) {
    return path.type.is_integer() && is_digit(text[0]) ? std::optional('[' + text + ']')
                                                       : std::nullopt;
  }
  if (text.starts_with("$.") || text.starts_with("$[")) {
    return text.contains('*') ? std::nullopt : std::optional(text.substr(1));
  }
  const bool is_key = !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_plain);
  return is_key ? std::optional('.' + text) : std::nullopt;
}

/// `j -> 'a' ->> 'b'` follows one path, and writes out no JSON on its way.
template <bool GivesText>
ExprPtr call_json_path(Args args, Span span) {
  constexpr std::string_view kName = GivesText ? "json_extract_string" : "json_extract";
  ExprPtr whole = call_function(kName, args, span);
  const Expr& inner = *args[0];
  if (inner.kind != ExprKind::Call || inner.function->name() != "json_extract" ||
      inner.type.id != TypeId::Json) {
    return whole;
  }
  const std::optional<std::string> first = steps_of(*inner.args[1]);
  const std::optional<std::string> second = steps_of(*args[1]);
  return first && second
             ? call_function(
                   kName, {inner.args[0], make_string_literal('$' + *first + *second, span)}, span)
             : whole;
}

ExprPtr call_json(Args args, Span span) {
  return call_function("json_extract", {args[0], make_string_literal("$", span)}, span);
}

ExprPtr call_subscript(Args args, Span span) {
  return make_subscript(args[0], args[1], span);
}

ExprPtr call_struct_extract(Args args, Span span) {
  if (!is_struct(args[0]->type)) {
    throw Error(ErrorKind::Binder,
                "there is no function " + typing::describe_call("struct_extract", args), span);
  }
  return call_subscript(std::move(args), span);
}

ExprPtr call_concat(Args args, Span span) {
  const auto is_a_list = [](const ExprPtr& arg) { return is_list(arg->type); };
  const auto may_be_list = [&](const ExprPtr& arg) {
    return is_a_list(arg) || arg->type.id == TypeId::Null;
  };
  const bool joins_lists =
      std::ranges::any_of(args, is_a_list) && std::ranges::all_of(args, may_be_list);
  return call_function(joins_lists ? "list_concat" : "concat", std::move(args), span);
}

ExprPtr call_push_front(Args args, Span span) {
  return call_function("list_prepend", {args[1], args[0]}, span);
}

ExprPtr call_push_back(Args args, Span span) {
  return call_function("list_append", std::move(args), span);
}

template <bool IsFront>
ExprPtr call_pop(Args args, Span span) {
  return call_function("list_slice",
                       {args[0], make_number_literal(IsFront ? "2" : "1", span),
                        make_number_literal(IsFront ? "-1" : "-2", span)},
                       span);
}

ExprPtr call_list_aggregate(Args args, Span span) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"any_value", "avg", "bool_and", "bool_or", "count", "first",
                                       "last", "max", "min", "string_agg", "sum"});
  if (args.size() < 2 || args[1]->type.id != TypeId::Varchar ||
      args[1]->kind != ExprKind::Constant) {
    throw Error(ErrorKind::Binder, "list_aggregate takes a list and the name of an aggregate",
                span);
  }
  const std::string name = lower_ascii(args[1]->constant.datum().bytes());
  if (!std::ranges::contains(kNames, name)) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("the aggregate '{}' of a list is not supported", printable(name)), span,
                fmt::format("those of a list are {}", fmt::join(kNames, ", ")));
  }
  args.erase(args.begin() + 1);
  return call_function("list_" + name, std::move(args), span);
}

constexpr size_t kOneOrMore = SIZE_MAX;

struct Macro {
  std::string_view name;
  size_t arity;
  ExprPtr (*expand)(Args, Span);
};

constexpr std::array kMacros = {
    Macro{"coalesce", kOneOrMore, typing::make_coalesce},
    Macro{"ifnull", 2, typing::make_coalesce},
    Macro{"nullif", 2, call_nullif},
    Macro{"if", 3, make_case},
    Macro{"date_part", 2, call_date_part},
    Macro{"datepart", 2, call_date_part},
    Macro{"date_add", 2, call_date_add},
    Macro{"fdiv", 2, call_fdiv},
    Macro{"fmod", 2, call_fmod},
    Macro{"round_even", 2, call_round_even},
    Macro{"roundbankers", 2, call_round_even},
    Macro{"~", 2, call_full_match},
    Macro{"!~", 2, call_no_full_match},
    Macro{"typeof", 1, call_typeof},
    Macro{"today", 0, call_clock<TypeId::Date>},
    Macro{"current_date", 0, call_clock<TypeId::Date>},
    Macro{"current_localtime", 0, call_clock<TypeId::Time>},
    Macro{"current_localtimestamp", 0, call_clock<TypeId::Timestamp>},
    Macro{"->", 2, call_json_path<false>},
    Macro{"->>", 2, call_json_path<true>},
    Macro{"json_extract", 2, call_json_path<false>},
    Macro{"json_extract_string", 2, call_json_path<true>},
    Macro{"concat", kOneOrMore, call_concat},
    Macro{"json", 1, call_json},
    Macro{"struct_extract", 2, call_struct_extract},
    Macro{"array_push_front", 2, call_push_front},
    Macro{"array_push_back", 2, call_push_back},
    Macro{"array_pop_front", 1, call_pop<true>},
    Macro{"array_pop_back", 1, call_pop<false>},
    Macro{"list_aggregate", kOneOrMore, call_list_aggregate},
    Macro{"list_aggr", kOneOrMore, call_list_aggregate},
    Macro{"array_aggregate", kOneOrMore, call_list_aggregate},
    Macro{"array_aggr", kOneOrMore, call_list_aggregate},
};

}  // namespace

ExprPtr make_call(std::string_view name, std::vector<ExprPtr> args, Span span) {
  const auto* macro = std::ranges::find(kMacros, name, &Macro::name);
  if (macro != kMacros.end()) {
    if (macro->arity == kOneOrMore ? !args.empty() : args.size() == macro->arity) {
      return macro->expand(std::move(args), span);
    }
    if (overloads_of(name).empty()) {
      throw Error(ErrorKind::Binder, "there is no function " + typing::describe_call(name, args),
                  span,
                  macro->arity == kOneOrMore ? "it takes one or more arguments"
                                             : fmt::format("it takes {} arguments", macro->arity));
    }
  }
  return call_function(name, std::move(args), span);
}

}  // namespace tenon
