#include "binder/resolve/constants.h"

#include <limits>

#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/typing.h"

namespace tenon::resolve {
namespace {

/// `value` as a `type`, or nothing if it is no constant or does not convert.
std::optional<Value> converted(const ExprPtr& value, TypeId type) {
  const ExprPtr result = make_cast(value, type, CastKind::Explicit, value->span);
  return result->kind == ExprKind::Constant ? std::optional(result->constant) : std::nullopt;
}

}  // namespace

int64_t constant_duration(const ast::Expr& expr, std::string_view what, Budget& budget) {
  const ExprPtr bound = bind_expression(expr, {}, budget);
  const bool fits = bound->type.id == TypeId::Interval || bound->type.id == TypeId::Varchar;
  const auto value = fits ? converted(bound, TypeId::Interval) : std::nullopt;
  if (!value || value->is_null()) {
    fail_with_hint(expr.span, "write it like INTERVAL '10' SECOND",
                   "{} must be a constant INTERVAL", what);
  }
  const auto interval = value->datum().as<Interval>();
  if (interval.months != 0) {
    fail_with_hint(expr.span, "write it in days", "{} cannot hold months, whose length varies",
                   what);
  }
  // Half the range, so that it can be added to a time, or taken one and a half times.
  const Int128 micros = interval.total_micros();
  if (micros < 0 || micros > std::numeric_limits<int64_t>::max() / 2) {
    fail(expr.span, "{} is {}", what, micros < 0 ? "negative" : "too long");
  }
  return static_cast<int64_t>(micros);
}

int64_t positive_duration(const ast::Expr& expr, std::string_view what, Budget& budget) {
  const int64_t micros = constant_duration(expr, what, budget);
  if (micros == 0) {
    fail(expr.span, "{} must be longer than zero", what);
  }
  return micros;
}

int64_t constant_timestamp(const ast::Expr& expr, std::string_view what, Budget& budget) {
  const ExprPtr bound = bind_expression(expr, {}, budget);
  const Type& type = bound->type;
  const bool fits = type.is_moment() || type.id == TypeId::Varchar;
  const auto value = fits ? converted(bound, TypeId::TimestampTz) : std::nullopt;
  if (!value || value->is_null()) {
    fail_with_hint(expr.span, "write it like TIMESTAMP '2026-01-01 00:00:00'",
                   "{} must be a constant TIMESTAMP", what);
  }
  return value->datum().as<int64_t>();
}

std::optional<uint64_t> constant_count(const ast::Expr& expr, std::string_view what,
                                       Budget& budget) {
  const ExprPtr bound = bind_expression(expr, {}, budget);
  if (bound->kind != ExprKind::Constant) {
    refuse(fmt::format("a computed {}", what), expr.span, "write a number");
  }
  const auto value = converted(bound, TypeId::BigInt);
  if (value && value->is_null()) {
    return std::nullopt;
  }
  if (!value || value->datum().as<int64_t>() < 0) {
    fail(expr.span, "{} must be a whole number that is not negative", what);
  }
  return value->datum().as<uint64_t>();
}

}  // namespace tenon::resolve
