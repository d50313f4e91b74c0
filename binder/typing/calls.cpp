// Chooses the overload of a call, and the types of its arguments.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/call_site.h"
#include "binder/nested_typing.h"
#include "binder/typing.h"
#include "binder/typing/coercion.h"
#include "binder/typing/node.h"
#include "common/budget.h"
#include "common/nested_type.h"

namespace tenon {
namespace {

using Args = std::vector<ExprPtr>;
using typing::describe_call;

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
    const Expr& arg = function.parameter(i) == TypeId::Json ? *as_stored(args[i]) : *args[i];
    const auto cost = typing::implicit_cast_cost(typing::Candidate(arg), function.parameter(i));
    if (!cost) {
      return std::nullopt;
    }
    // Of the forms for JSON and for text, a LOOSE_JSON takes the first.
    total += function.parameter(i) == TypeId::Varchar && as_stored(args[i])->type.is_json() ? 1 : 0;
    // A column without values is most likely of the type that it is reckoned with.
    const auto is_alike = [&](const ExprPtr& other) {
      return other->kind != ExprKind::Constant && other->type.id == function.parameter(i);
    };
    total += args[i]->untyped && std::ranges::any_of(args, is_alike) ? *cost / 2 : *cost;
  }
  return total;
}

std::string list_overloads(std::span<const Function* const> overloads) {
  if (overloads.size() > kOverloadsShown) {
    return "cast the arguments to types that it takes";
  }
  std::vector<std::string> forms;
  for (const Function* function : overloads) {
    if (function->missing.empty()) {
      forms.push_back("(" + function->describe_parameters() + ")");
    }
  }
  return forms.empty() ? "" : fmt::format("it takes {}", fmt::join(forms, " or "));
}

/// Such an aggregate never looks into its first argument.
bool only_keeps_first(const Function& function) {
  const Fold fold = function.aggregate ? function.aggregate->fold : Fold::Native;
  return fold == Fold::Count || (fold >= Fold::First && fold <= Fold::OfGreatest);
}

bool takes_as_stored(const Function& function, size_t argument) {
  return function.parameter(argument) == kAnyType &&
         (function.takes_whole || function.result == TypeId::AnyStruct ||
          (argument == 0 && only_keeps_first(function)));
}

void check_choice(std::string_view name, const Function& function, const Args& args, Span span) {
  if (!function.missing.empty()) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("{} {} is not supported", name, function.missing), span);
  }
  for (size_t i = 0; i < args.size(); ++i) {
    if (function.parameter(i) == kAnyType && args[i]->type.nested &&
        !takes_as_stored(function, i)) {
      throw Error(ErrorKind::Unsupported,
                  fmt::format("calling {} on a value of type {} is not supported", name,
                              args[i]->type.name()),
                  span, "cast it to VARCHAR, or take a part of it");
    }
    if (function.result == TypeId::Json) {
      typing::refuse_opaque(*args[i], fmt::format("calling {} on", name), span);
    }
  }
}

const Function& choose_overload(std::string_view name, const Args& args, Span span) {
  const std::span<const Function* const> overloads = overloads_of(name);
  if (overloads.empty()) {
    typing::refuse_function(name, span);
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
  check_choice(name, *best[0], args, span);
  return *best[0];
}

/// The others say too little to cast to; `resolve` completes them.
bool is_complete(TypeId type) {
  return type != TypeId::Decimal && type != kAnyType && type < TypeId::AnyList;
}

/// See Function::unifies. Gives the type of the elements.
Type unify(const Function& function, Args& args, Span span) {
  Args elements;
  for (size_t i = 0; i < args.size(); ++i) {
    if (function.parameter(i) == kAnyType) {
      elements.push_back(args[i]);
    } else if (function.parameter(i) == TypeId::AnyList && is_list(args[i]->type)) {
      elements.push_back(make_null(element_of(args[i]->type)));
    }
  }
  Type element = elements.empty() ? Type() : typing::type_of_all(elements, function.name(), span);
  const auto is_text = [](const ExprPtr& arg) { return arg->type.id == TypeId::Varchar; };
  element =
      element.id == TypeId::Null && std::ranges::any_of(args, is_text) ? TypeId::Varchar : element;
  for (size_t i = 0; i < args.size(); ++i) {
    if (const TypeId parameter = function.parameter(i); !is_complete(parameter)) {
      args[i] = make_cast(std::move(args[i]), parameter == kAnyType ? element : list_type(element),
                          CastKind::Implicit);
    }
  }
  return element;
}

/// Gives each argument a type that its parameter takes, as far as the parameter tells.
void fit_arguments(const Function& function, Args& args, Span span) {
  for (size_t i = 0; i < args.size(); ++i) {
    const TypeId parameter = function.parameter(i);
    const ExprPtr stored = as_stored(args[i]);
    if (takes_as_stored(function, i) || (parameter == TypeId::Json && stored->type.is_json())) {
      args[i] = stored;
    } else if (is_complete(parameter)) {
      args[i] = make_cast(std::move(args[i]), parameter, CastKind::Implicit);
    } else if (parameter == TypeId::AnyList && !is_list(args[i]->type) && !function.unifies) {
      args[i] = make_cast(args[i], list_type(args[i]->type), CastKind::Implicit);
    } else if (parameter > TypeId::AnyList && !args[i]->type.nested) {
      throw Error(ErrorKind::Binder, "there is no function " + describe_call(function.name(), args),
                  span);
    }
  }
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
  fit_arguments(function, args, span);
  CallSite site{.result = function.result};
  if (function.unifies) {
    const Type element = unify(function, args, span);
    site.result = function.result == TypeId::AnyList ? list_type(element)
                  : function.result == kAnyType      ? element
                                                     : site.result;
  } else if (!is_complete(function.result)) {
    site.result = args[0]->type;
  }
  for (const ExprPtr& arg : args) {
    site.arguments.push_back(argument_of(*arg));
  }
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
  if (call.function->reads_clock || !std::ranges::all_of(call.args, is_constant)) {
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

/// Of a call that gives NULL because an argument is that constant. As in DuckDB, a result that
/// depends on the arguments has no type then, unless it comes of a whole list or is one.
Type type_of_null(const Function& function, Args args, Span span) {
  bool has_list = function.result == TypeId::AnyList;
  bool has_types = true;
  for (size_t i = 0; i < args.size(); ++i) {
    has_list |= function.parameter(i) == TypeId::AnyList && function.name() != "list_extract";
    has_types &= is_complete(function.parameter(i)) || args[i]->type.id != TypeId::Null;
  }
  if (has_list && has_types &&
      (!is_complete(function.result) || !typing::is_null_constant(*args.back()))) {
    return resolve_types(function, args, span);
  }
  return is_complete(function.result) ? function.result : TypeId::Null;
}

ExprPtr call_with(const Function& function, Args args, const std::optional<Type>& result,
                  Span span) {
  const auto is_null = [](const ExprPtr& arg) {
    return arg->type.id == TypeId::Null || typing::is_null_constant(*arg);
  };
  if (function.is_null_for_null() && std::ranges::any_of(args, is_null)) {
    return make_null(result ? *result : type_of_null(function, std::move(args), span), span);
  }
  const bool stays_literal = function.operation == Inline::Negate && args[0]->literal;
  Expr node{.kind = ExprKind::Call, .span = span, .function = &function};
  node.type = typing::in_script_zone(result.value_or(resolve_types(function, args, span)));
  node.args = std::move(args);
  if (std::optional<Value> value = fold_call(node)) {
    return typing::finish(
        {.type = node.type, .span = span, .constant = std::move(*value), .literal = stays_literal});
  }
  return presented(typing::with_corner_cases(typing::finish(std::move(node))));
}

}  // namespace

std::string typing::describe_call(std::string_view name, std::span<const ExprPtr> args) {
  std::vector<std::string> types;
  for (const ExprPtr& arg : args) {
    types.push_back(arg->type.name());
  }
  return fmt::format("{}({})", name, fmt::join(types, ", "));
}

ExprPtr typing::call_function(std::string_view name, Args args, Span span) {
  const Function& function = choose_overload(name, args, span);
  return call_with(function, std::move(args), std::nullopt, span);
}

ExprPtr typing::call_as(std::string_view name, Args args, const Type& result, Span span) {
  const Function& function = choose_overload(name, args, span);
  return call_with(function, std::move(args), result, span);
}

bool is_aggregate(std::string_view name) {
  const std::span<const Function* const> overloads = overloads_of(name);
  return !overloads.empty() && overloads[0]->aggregate;
}

ExprPtr make_aggregate(std::string_view name, std::vector<ExprPtr> args, Span span) {
  const Fold fold = overloads_of(name)[0]->aggregate->fold;
  if ((fold == Fold::Least || fold == Fold::Greatest) && args.size() == 1 && args[0]->type.nested) {
    return make_aggregate(fold == Fold::Least ? "arg_min" : "arg_max", {args[0], args[0]}, span);
  }
  if ((fold == Fold::OfLeast || fold == Fold::OfGreatest) && args.size() == 2 &&
      args[1]->type.nested) {
    args[1] = make_order_key(args[1]);
  }
  for (ExprPtr& arg : args) {
    arg = arg->literal && &arg == args.data() ? make_result(arg) : arg;
  }
  const Function& function = choose_overload(name, args, span);
  Expr node{.kind = ExprKind::Call, .span = span, .function = &function};
  node.type = typing::settled(resolve_types(function, args, span));
  for (const ExprPtr& arg : std::span(args).subspan(function.aggregate->row_arguments)) {
    if (arg->kind != ExprKind::Constant) {
      throw Error(ErrorKind::Binder, fmt::format("this argument of {} must be a constant", name),
                  arg->span);
    }
  }
  std::ranges::transform(args, std::back_inserter(node.args), make_result);
  return typing::finish(std::move(node));
}

}  // namespace tenon
