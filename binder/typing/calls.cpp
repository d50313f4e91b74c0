// Chooses the overload of a call, and expands the functions that stand for other expressions.

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/call_site.h"
#include "binder/typing.h"
#include "binder/typing/coercion.h"
#include "binder/typing/node.h"
#include "common/budget.h"
#include "common/names.h"
#include "common/text/calendar.h"

namespace tenon {
namespace {

using Args = std::vector<ExprPtr>;

constexpr size_t kOverloadsShown = 6;

bool takes_count(const Function& function, size_t count) {
  return function.variadic ? count >= function.parameters.size()
                           : count == function.parameters.size();
}

std::optional<int> cost_of(const Function& function, const Args& args) {
  if (!takes_count(function, args.size())) {
    return std::nullopt;
  }
  int total = 0;
  for (size_t i = 0; i < args.size(); ++i) {
    const auto cost =
        typing::implicit_cast_cost(typing::Candidate(*args[i]), function.parameter(i));
    if (!cost) {
      return std::nullopt;
    }
    // A column without values is most likely of the type that it is reckoned with.
    const auto is_alike = [&](const ExprPtr& other) {
      return other->kind != ExprKind::Constant && other->type.id == function.parameter(i);
    };
    total += args[i]->untyped && std::ranges::any_of(args, is_alike) ? *cost / 2 : *cost;
  }
  return total;
}

std::string describe_call(std::string_view name, const Args& args) {
  std::vector<std::string> types;
  for (const ExprPtr& arg : args) {
    types.push_back(arg->type.name());
  }
  return fmt::format("{}({})", name, fmt::join(types, ", "));
}

std::string list_overloads(std::span<const Function* const> overloads) {
  if (overloads.size() > kOverloadsShown) {
    return "cast the arguments to types that it takes";
  }
  std::vector<std::string> forms;
  for (const Function* function : overloads) {
    forms.push_back("(" + function->describe_parameters() + ")");
  }
  return fmt::format("it takes {}", fmt::join(forms, " or "));
}

/// Such an aggregate never looks into its first argument.
bool only_keeps_first(const Function& function) {
  const Fold fold = function.aggregate ? function.aggregate->fold : Fold::Native;
  return fold == Fold::Count || (fold >= Fold::First && fold <= Fold::OfGreatest);
}

const Function& choose_overload(std::string_view name, const Args& args, Span span) {
  const std::span<const Function* const> overloads = overloads_of(name);
  if (overloads.empty()) {
    typing::refuse_function(name, span);
  }
  for (size_t i = only_keeps_first(*overloads[0]) ? 1 : 0; i < args.size(); ++i) {
    typing::refuse_nested(*args[i], fmt::format("calling {} on", name), span);
  }
  std::vector<const Function*> best;
  int least = 0;
  for (const Function* function : overloads) {
    const std::optional<int> cost = cost_of(*function, args);
    if (cost && (best.empty() || *cost < least)) {
      best = {function};
      least = *cost;
    } else if (cost == least) {
      best.push_back(function);
    }
  }
  if (best.size() != 1) {
    throw Error(ErrorKind::Binder,
                best.empty() ? "there is no function " + describe_call(name, args)
                             : describe_call(name, args) + " is ambiguous",
                span, list_overloads(best.empty() ? overloads : best));
  }
  return *best[0];
}

/// DECIMAL and kAnyType say too little to cast to; `resolve` completes them.
bool is_complete(TypeId type) {
  return type != TypeId::Decimal && type != kAnyType;
}

/// Casts the arguments, and returns the type of the result.
Type resolve_types(const Function& function, Args& args, Span span) {
  if (function.operation == Inline::Greatest || function.operation == Inline::Least) {
    const Type type = typing::type_of_all(args, function.name(), span);
    for (ExprPtr& arg : args) {
      arg = make_cast(std::move(arg), type, CastKind::Implicit);
    }
    return type;
  }
  CallSite site;
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_complete(function.parameter(i))) {
      args[i] = make_cast(std::move(args[i]), function.parameter(i), CastKind::Implicit);
    }
    site.arguments.push_back(argument_of(*args[i]));
  }
  site.result = is_complete(function.result) ? function.result : args[0]->type;
  if (function.resolve != nullptr) {
    try {
      function.resolve(site);
    } catch (const Error& error) {
      throw Error(error.kind(), error.message(), span, error.hint());
    }
  }
  for (size_t i = 0; i < args.size(); ++i) {
    args[i] = make_cast(std::move(args[i]), site.arguments[i].type, CastKind::Implicit);
  }
  return site.result;
}

std::optional<Value> fold_call(const Expr& call) {
  const auto is_constant = [](const ExprPtr& arg) { return arg->kind == ExprKind::Constant; };
  if (!std::ranges::all_of(call.args, is_constant)) {
    return std::nullopt;
  }
  if (call.function->operation == Inline::Identity) {
    return Value(call.type, call.args[0]->constant.datum());
  }
  const CallSite site = site_of(call);
  if (call.function->native != nullptr) {
    // Through select aliases a constant can double again and again. Left as calls, it meets the
    // limit on the size of an expression.
    constexpr size_t kLongestFolded = size_t{64} << 10;
    // Nor is a far longer one made just to be measured.
    const Account account(std::make_shared<Budget>(64 * kLongestFolded), Budget::Use::State,
                          "folding");
    const AccountScope scope(account);
    std::optional<Value> value = typing::fold(call.function->native, site);
    const bool too_long =
        value && call.type.is_bytes() && value->datum().bytes().size() > kLongestFolded;
    return too_long ? std::nullopt : value;
  }
  // Exact arithmetic has no native, but its bounds meet where the arguments are constant.
  if (!site.traps && call.function->nulls == NullRule::Strict &&
      site.range.low == site.range.high) {
    return Value(call.type, Datum::of(site.range.low));
  }
  return std::nullopt;
}

ExprPtr call_function(std::string_view name, Args args, Span span) {
  typing::refuse_missing_overload(name, args, span);
  const Function& function = choose_overload(name, args, span);
  const auto is_null = [](const ExprPtr& arg) {
    return arg->type.id == TypeId::Null || typing::is_null_constant(*arg);
  };
  if (function.nulls != NullRule::Skips && std::ranges::any_of(args, is_null)) {
    return make_null(is_complete(function.result) ? function.result : TypeId::Null, span);
  }
  const bool stays_literal = function.operation == Inline::Negate && args[0]->literal;
  Expr node{.kind = ExprKind::Call, .span = span, .function = &function};
  node.type = resolve_types(function, args, span);
  node.args = std::move(args);
  if (std::optional<Value> value = fold_call(node)) {
    return typing::finish(
        {.type = node.type, .span = span, .constant = std::move(*value), .literal = stays_literal});
  }
  return typing::with_corner_cases(typing::finish(std::move(node)));
}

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
  const std::optional<DatePart> part = parse_date_part(name.constant.datum().bytes());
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

struct Macro {
  std::string_view name;
  /// 0 stands for one or more.
  size_t arity;
  ExprPtr (*expand)(Args, Span);
};

constexpr std::array kMacros = {
    Macro{"coalesce", 0, typing::make_coalesce},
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
};

}  // namespace

bool is_aggregate(std::string_view name) {
  const std::span<const Function* const> overloads = overloads_of(name);
  return !overloads.empty() && overloads[0]->aggregate;
}

ExprPtr make_aggregate(std::string_view name, std::vector<ExprPtr> args, Span span) {
  typing::refuse_missing_aggregate(*overloads_of(name)[0], args, span);
  for (ExprPtr& arg : args) {
    arg = arg->literal && &arg == args.data() ? make_result(arg) : arg;
  }
  const Function& function = choose_overload(name, args, span);
  Expr node{.kind = ExprKind::Call, .span = span, .function = &function};
  node.type = resolve_types(function, args, span);
  if (node.type.id == TypeId::Null) {
    node.type = TypeId::Integer;
  }
  for (const ExprPtr& arg : std::span(args).subspan(function.aggregate->row_arguments)) {
    if (arg->kind != ExprKind::Constant) {
      throw Error(ErrorKind::Binder, fmt::format("this argument of {} must be a constant", name),
                  arg->span);
    }
  }
  std::ranges::transform(args, std::back_inserter(node.args), make_result);
  return typing::finish(std::move(node));
}

ExprPtr make_call(std::string_view name, std::vector<ExprPtr> args, Span span) {
  const auto* macro = std::ranges::find(kMacros, name, &Macro::name);
  if (macro != kMacros.end()) {
    if (macro->arity == 0 ? !args.empty() : args.size() == macro->arity) {
      return macro->expand(std::move(args), span);
    }
    if (overloads_of(name).empty()) {
      throw Error(ErrorKind::Binder, "there is no function " + describe_call(name, args), span,
                  macro->arity == 0 ? "it takes one or more arguments"
                                    : fmt::format("it takes {} arguments", macro->arity));
    }
  }
  return call_function(name, std::move(args), span);
}

}  // namespace tenon
