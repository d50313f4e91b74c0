#include "binder/typing/node.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "binder/call_site.h"
#include "binder/nested_typing.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/numbers.h"
#include "common/text/scanner.h"
#include "functions/casts.h"

namespace tenon {
namespace typing {
namespace {

/// A level of SQL may need a second for a cast, and subqueries are inlined into one another.
constexpr uint32_t kDeepestTree = (2 * limits::kNesting) + 100;
/// Weight counts a shared node once for each use, as the generated code does. A tree may weigh
/// this much more than its text has bytes, so a long list passes and repeated sharing does not.
constexpr uint64_t kMostExpansion = 50'000;
/// The constants of an IN list become one lookup.
constexpr uint64_t kListConstantsPerNode = 64;

}  // namespace

/// Null outside any ZoneScope.
thread_local const Zone* const* zone_in_scope = nullptr;

Type in_script_zone(const Type& type) {
  return zone_in_scope != nullptr && *zone_in_scope != nullptr ? in_zone(type, *zone_in_scope)
                                                               : type;
}

ExprPtr finish(Expr node) {
  node.type = in_script_zone(node.type);
  uint64_t weight = 1;
  uint64_t listed = 0;
  node.depth = 1;
  Span text = node.span;
  for (const ExprPtr& arg : node.args) {
    if (arg->span.end > 0) {
      text = {text.end > 0 ? std::min(text.begin, arg->span.begin) : arg->span.begin,
              std::max(text.end, arg->span.end)};
    }
    node.depth = std::max(node.depth, arg->depth + 1);
    (node.kind == ExprKind::In && arg->kind == ExprKind::Constant ? listed : weight) += arg->weight;
  }
  weight += listed / kListConstantsPerNode;
  if (node.depth > kDeepestTree) {
    throw Error(ErrorKind::Limit,
                fmt::format("this expression is nested more than {} operations deep", kDeepestTree),
                node.span);
  }
  if (weight > kMostExpansion + (text.end - text.begin)) {
    throw Error(ErrorKind::Limit,
                fmt::format("this expression expands to more than {} operations", kMostExpansion),
                node.span, "BETWEEN, NULLIF and a subquery's columns repeat their operands");
  }
  node.weight = static_cast<uint32_t>(weight);
  return std::make_shared<const Expr>(std::move(node));
}

bool is_null_constant(const Expr& expr) {
  return expr.kind == ExprKind::Constant && expr.constant.is_null();
}

std::optional<Value> fold(Native native, const CallSite& site) {
  std::vector<Datum> arguments;
  arguments.reserve(2 * site.arguments.size());
  for (const Argument& argument : site.arguments) {
    arguments.push_back(argument.constant ? argument.constant->datum() : Datum{0, kNullSize});
  }
  for (const Argument& argument : site.arguments) {
    arguments.push_back(Datum::of(argument.constant.has_value()));
  }
  CallContext context;
  Datum result;
  switch (native(&context, &site, arguments.data(), &result)) {
    case Outcome::Value:
      return Value(site.result, result);
    case Outcome::Null:
      return Value(site.result);
    default:
      return std::nullopt;
  }
}

void refuse_opaque(const Expr& expr, std::string_view action, Span span) {
  const auto is_opaque = [](const Type& part) {
    return part.nested && part.nested->kind > NestedType::Kind::Map && !is_arrow_time(part) &&
           !is_arrow_null(part);
  };
  if (has_part(expr.type, is_opaque)) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("{} a value of type {} is not supported", action, expr.type.name()),
                span, "it can only be passed through");
  }
}

Type seen_type(const Type& type) {
  return type.id == TypeId::LooseJson ? TypeId::Varchar : is_arrow_time(type) ? TypeId::Time : type;
}

Type settled(const Type& type) {
  return map_leaves(
      type, [](const Type& leaf) { return leaf.id == TypeId::Null ? TypeId::Integer : leaf; });
}

}  // namespace typing

namespace {

Value whole_number(std::string_view text, Span span) {
  const std::optional<Int128> value = parse_wide_integer(text, true);
  if (!value) {
    const std::optional<double> rounded = parse_double(text);
    if (!rounded || (*rounded > 0 && *rounded < 0x1p128)) {
      throw Error(ErrorKind::Unsupported, "a number of type UHUGEINT is not supported", span);
    }
    return {TypeId::Double, Datum::of(*rounded)};
  }
  // DuckDB types the digits before it applies the sign, so -2147483648 is a BIGINT.
  const TypeId type = *value > INT32_MIN && *value <= INT32_MAX   ? TypeId::Integer
                      : range_of(TypeId::BigInt).contains(*value) ? TypeId::BigInt
                                                                  : TypeId::HugeInt;
  return {type, Datum::of(*value)};
}

Value fractional_number(std::string_view text, Span span) {
  const auto digits = static_cast<int>(std::ranges::count_if(text, is_digit));
  if (text.find_first_of("eE") == std::string_view::npos && digits <= kWidestDecimal) {
    const auto scale =
        static_cast<int>(std::ranges::count_if(text.substr(text.find('.')), is_digit));
    if (const std::optional<Int128> value = parse_decimal(text, digits, scale)) {
      return {Type::decimal(digits, scale), Datum::of(*value)};
    }
  }
  const std::optional<double> value = parse_double(text);
  if (!value) {
    throw Error(ErrorKind::Syntax, fmt::format("{} is not a number", printable(text)), span);
  }
  return {TypeId::Double, Datum::of(*value)};
}

ExprPtr make_literal(Value value, Span span, bool literal) {
  Type type = value.type();
  return typing::finish(
      {.type = std::move(type), .span = span, .constant = std::move(value), .literal = literal});
}

ExprPtr without_literal(ExprPtr operand) {
  return operand->literal ? make_constant(operand->constant, operand->span) : std::move(operand);
}

}  // namespace

ZoneScope::ZoneScope(const Zone* const& zone)
    : outer_(std::exchange(typing::zone_in_scope, &zone)) {}

ZoneScope::~ZoneScope() {
  typing::zone_in_scope = outer_;
}

ExprPtr make_constant(Value value, Span span) {
  return make_literal(std::move(value), span, false);
}

ExprPtr make_null(Type type, Span span) {
  return make_constant(Value(std::move(type)), span);
}

ExprPtr make_boolean(bool value, Span span) {
  return make_constant(Value(TypeId::Boolean, Datum::of(value)), span);
}

ExprPtr make_number_literal(std::string_view text, Span span) {
  const bool whole = text.find_first_of(".eE") == std::string_view::npos;
  return make_literal(whole ? whole_number(text, span) : fractional_number(text, span), span, true);
}

ExprPtr make_string_literal(std::string_view text, Span span) {
  return make_literal(Value(TypeId::Varchar, Datum::of_bytes(text)), span, true);
}

ExprPtr make_parameter(std::string_view text, Span span) {
  Expr node = *make_string_literal(text, span);
  node.parameter = true;
  return typing::finish(std::move(node));
}

ExprPtr make_column(ColumnId column, Type type, std::string label, Span span, bool untyped) {
  return typing::finish({.kind = ExprKind::Column,
                         .type = std::move(type),
                         .span = span,
                         .column = column,
                         .label = std::move(label),
                         .untyped = untyped});
}

namespace {

/// A NULL that is a constant only if `operand` is: a call on a constant NULL loses its type, and
/// an operand that is left out could not trap.
ExprPtr always_null(ExprPtr operand, const Type& type, Span span) {
  const ExprPtr null = make_null(type, span);
  return operand->kind == ExprKind::Constant
             ? null
             : make_case({make_is_null(std::move(operand), span), null, null}, span);
}

/// `id > $least` would lose the 5 if 4.5 became an integer.
void check_not_rounded(const ExprPtr& parameter, const Value& read) {
  const Type& type = read.type();
  if (!type.is_integer() && type.id != TypeId::Decimal && type.id != TypeId::Date) {
    return;
  }
  const Type finer = type.id == TypeId::Date ? TypeId::Timestamp : TypeId::Double;
  const ExprPtr kept = make_cast(make_constant(read), TypeId::Varchar, CastKind::Explicit);
  const ExprPtr given = make_cast(parameter, finer, CastKind::Try);
  if (!typing::is_null_constant(*given) &&
      given->constant != make_cast(kept, finer, CastKind::Try)->constant) {
    throw Error(ErrorKind::Binder,
                fmt::format("the value of this parameter would be rounded to the {} that it meets",
                            type.name()),
                parameter->span, fmt::format("write ::{} after it", finer.name()));
  }
}

}  // namespace

ExprPtr make_cast(ExprPtr operand, const Type& type, CastKind kind, Span span) {
  if (span.end == 0) {
    span = operand->span;
  }
  if (const ExprPtr stored = as_stored(operand); stored != operand) {
    if (stored->type.is_json() && (type.id == TypeId::Json || type.nested)) {
      return make_cast(make_cast(stored, TypeId::Json, CastKind::Implicit), type, kind, span);
    }
    operand = operand->type == type && kind != CastKind::Implicit ? stored : operand;
  }
  if (operand->type == type) {
    return without_literal(std::move(operand));
  }
  if (operand->type.id == TypeId::Null || typing::is_null_constant(*operand)) {
    return make_null(type, span);
  }
  if (!type.nested) {
    typing::refuse_opaque(*operand, "casting", span);
  }
  const Native native = find_cast(operand->type, typing::in_script_zone(type));
  if (native == nullptr) {
    if (kind == CastKind::Try) {
      return always_null(std::move(operand), type, span);
    }
    throw Error(ErrorKind::Binder,
                fmt::format("there is no cast from {} to {}", operand->type.name(), type.name()),
                span);
  }
  Expr node{.kind = kind == CastKind::Try ? ExprKind::TryCast : ExprKind::Cast,
            .type = typing::in_script_zone(type),
            .args = {std::move(operand)},
            .span = span,
            .implicit = kind == CastKind::Implicit};
  if (node.args[0]->kind == ExprKind::Constant) {
    std::optional<Value> value = typing::fold(native, site_of(node));
    if (value && node.implicit && node.args[0]->parameter) {
      check_not_rounded(node.args[0], *value);
    }
    if (value || kind == CastKind::Try) {
      return make_constant(value ? std::move(*value) : Value(type), span);
    }
  }
  return typing::finish(std::move(node));
}

ExprPtr make_try(ExprPtr operand, Span span) {
  if (operand->kind == ExprKind::Constant) {
    return without_literal(std::move(operand));
  }
  return typing::finish(
      {.kind = ExprKind::Try, .type = operand->type, .args = {std::move(operand)}, .span = span});
}

ExprPtr make_condition(ExprPtr operand) {
  return make_cast(std::move(operand), TypeId::Boolean, CastKind::Implicit);
}

ExprPtr make_result(ExprPtr operand) {
  const Type type = typing::settled(operand->type);
  return make_cast(std::move(operand), type, CastKind::Implicit);
}

ExprPtr with_args(const Expr& node, std::vector<ExprPtr> args) {
  Expr copy = node;
  copy.args = std::move(args);
  return typing::finish(std::move(copy));
}

}  // namespace tenon
