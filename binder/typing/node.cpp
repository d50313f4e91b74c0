#include "binder/typing/node.h"

#include <algorithm>

#include <fmt/format.h>

#include "binder/call_site.h"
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

ExprPtr finish(Expr node) {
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
  arguments.reserve(site.arguments.size());
  for (const Argument& argument : site.arguments) {
    arguments.push_back(argument.constant ? argument.constant->datum() : Datum{0, kNullSize});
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

void refuse_nested(const Expr& expr, std::string_view action, Span span) {
  if (expr.type.id == TypeId::Nested) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format("{} a nested value of type {} is not supported", action, expr.type.name()),
        span, "a nested value can be passed through, and a STRUCT's fields can be read");
  }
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

}  // namespace

ExprPtr make_cast(ExprPtr operand, const Type& type, CastKind kind, Span span) {
  if (span.end == 0) {
    span = operand->span;
  }
  if (operand->type == type) {
    return without_literal(std::move(operand));
  }
  if (operand->type.id == TypeId::Null || typing::is_null_constant(*operand)) {
    return make_null(type, span);
  }
  typing::refuse_nested(*operand, "casting", span);
  if (type.id == TypeId::Nested) {
    throw Error(ErrorKind::Unsupported, "making a nested value is not supported", span);
  }
  const Native native = find_cast(operand->type, type);
  if (native == nullptr) {
    if (kind == CastKind::Try) {
      return always_null(std::move(operand), type, span);
    }
    throw Error(ErrorKind::Binder,
                fmt::format("there is no cast from {} to {}", operand->type.name(), type.name()),
                span);
  }
  Expr node{.kind = kind == CastKind::Try ? ExprKind::TryCast : ExprKind::Cast,
            .type = type,
            .args = {std::move(operand)},
            .span = span,
            .implicit = kind == CastKind::Implicit};
  if (node.args[0]->kind == ExprKind::Constant) {
    std::optional<Value> value = typing::fold(native, site_of(node));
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

ExprPtr make_struct_field(ExprPtr operand, std::string_view name, Span span) {
  const NestedType* nested = operand->type.nested.get();
  if (nested == nullptr || nested->kind != NestedType::Kind::Struct) {
    throw Error(nested == nullptr ? ErrorKind::Binder : ErrorKind::Unsupported,
                fmt::format("cannot read field \"{}\" of {}, which is not a STRUCT",
                            printable(name), operand->type.name()),
                span);
  }
  std::vector<std::string> names;
  for (const Field& field : nested->children) {
    if (same_name(field.name, name)) {
      return typing::finish({.kind = ExprKind::StructField,
                             .type = field.type,
                             .args = {std::move(operand)},
                             .span = span,
                             .field = static_cast<uint32_t>(names.size())});
    }
    names.push_back(field.name);
  }
  throw Error(ErrorKind::Binder,
              fmt::format("{} has no field \"{}\"", operand->type.name(), printable(name)), span,
              suggest_name(name, names));
}

ExprPtr make_condition(ExprPtr operand) {
  return make_cast(std::move(operand), TypeId::Boolean, CastKind::Implicit);
}

ExprPtr make_result(ExprPtr operand) {
  if (operand->type.id == TypeId::Null) {
    return make_null(TypeId::Integer, operand->span);
  }
  return without_literal(std::move(operand));
}

ExprPtr with_args(const Expr& node, std::vector<ExprPtr> args) {
  Expr copy = node;
  copy.args = std::move(args);
  return typing::finish(std::move(copy));
}

}  // namespace tenon
