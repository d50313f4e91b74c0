#include "binder/call_site.h"

#include "common/text/exact.h"
#include "functions/casts.h"

namespace tenon {
namespace {

/// How far down a tree bounds are traced, which keeps the work linear in its size.
constexpr int kLevelsTraced = 12;

CallSite trace_site(const Expr& expr, int levels);

Argument trace_argument(const Expr& expr, int levels) {
  Argument argument{expr.type, range_of(expr.type)};
  const bool bounded = is_exact(expr.type) && expr.type.id != TypeId::Boolean;
  if (expr.kind == ExprKind::Constant && !expr.constant.is_null()) {
    argument.constant = expr.constant;
    if (bounded) {
      const Int128 value = exact_value(expr.type, expr.constant.datum());
      argument.range = {value, value};
    }
  } else if (bounded && levels > 0 &&
             (expr.kind == ExprKind::Call || expr.kind == ExprKind::Cast)) {
    argument.range = trace_site(expr, levels - 1).range;
  }
  return argument;
}

CallSite trace_site(const Expr& expr, int levels) {
  CallSite site{.result = expr.type, .tries = expr.kind == ExprKind::TryCast};
  site.arguments.reserve(expr.args.size());
  for (const ExprPtr& arg : expr.args) {
    site.arguments.push_back(trace_argument(*arg, levels));
  }
  if (expr.kind == ExprKind::Call) {
    specialise_call(*expr.function, site);
  } else {
    specialise_cast(site);
  }
  return site;
}

}  // namespace

Argument argument_of(const Expr& expr) {
  return trace_argument(expr, kLevelsTraced);
}

CallSite site_of(const Expr& expr) {
  return trace_site(expr, kLevelsTraced);
}

}  // namespace tenon
