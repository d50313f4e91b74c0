#include <algorithm>

#include "binder/call_site.h"
#include "binder/expr_facts.h"
#include "binder/typing.h"
#include "functions/casts.h"

namespace tenon {
namespace {

/// Apart from `find_trap`, to keep the site out of its recursive frame.
[[gnu::noinline]] bool traps_itself(const Expr& expr) {
  const bool suspect =
      expr.kind == ExprKind::Cast || (expr.kind == ExprKind::Call && expr.function->traps);
  return suspect && site_of(expr).traps;
}

}  // namespace

void add_reads(const ExprPtr& expr, ColumnMap& reads) {
  if (expr == nullptr) {
    return;
  }
  if (expr->kind == ExprKind::Column) {
    reads.emplace(expr->column, expr);
  }
  for (const ExprPtr& argument : expr->args) {
    add_reads(argument, reads);
  }
}

ColumnMap reads_of(const ExprPtr& expr) {
  ColumnMap reads;
  add_reads(expr, reads);
  return reads;
}

ExprPtr substitute(const ExprPtr& expr, const ColumnMap& definitions) {
  if (expr == nullptr || definitions.empty()) {
    return expr;
  }
  if (expr->kind == ExprKind::Column) {
    const auto found = definitions.find(expr->column);
    return found == definitions.end() ? expr : found->second;
  }
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->args.size());
  for (const ExprPtr& argument : expr->args) {
    arguments.push_back(substitute(argument, definitions));
  }
  return arguments == expr->args ? expr : with_args(*expr, std::move(arguments));
}

const Expr* find_trap(const Expr& expr) {
  if (expr.kind == ExprKind::Try) {
    return nullptr;
  }
  for (const ExprPtr& arg : expr.args) {
    if (const Expr* trap = find_trap(*arg)) {
      return trap;
    }
  }
  return traps_itself(expr) ? &expr : nullptr;
}

bool propagates_null(const Expr& expr, const std::function<bool(ColumnId)>& is_null) {
  const auto propagates = [&](const ExprPtr& arg) { return propagates_null(*arg, is_null); };
  switch (expr.kind) {
    case ExprKind::Constant:
      return expr.constant.is_null();
    case ExprKind::Column:
      return is_null(expr.column);
    case ExprKind::IsNull:
    case ExprKind::Element:
    case ExprKind::Place:
      return false;
    case ExprKind::Call:
      return expr.function->is_null_for_null() && std::ranges::any_of(expr.args, propagates);
    case ExprKind::Compare:
      return expr.op != CompareOp::Distinct && expr.op != CompareOp::NotDistinct &&
             std::ranges::any_of(expr.args, propagates);
    case ExprKind::And:
    case ExprKind::Or:
    case ExprKind::Coalesce:
      return std::ranges::all_of(expr.args, propagates);
    case ExprKind::Case:
      for (size_t then = 1; then < expr.args.size(); then += 2) {
        if (!propagates(expr.args[then])) {
          return false;
        }
      }
      return propagates(expr.args.back());
    default:
      return propagates(expr.args[0]);
  }
}

std::optional<std::pair<ExprPtr, ExprPtr>> as_containment(const Expr& expr) {
  const std::string_view name = expr.kind == ExprKind::Call ? expr.function->name() : "";
  if (name != "<<=" && name != ">>=") {
    return std::nullopt;
  }
  const size_t address = name == "<<=" ? 0 : 1;
  return std::pair(expr.args[address], expr.args[1 - address]);
}

bool reads_clock(const Expr& expr) {
  return (expr.kind == ExprKind::Call && expr.function->reads_clock) ||
         std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return reads_clock(*arg); });
}

bool loses_digits(const Expr& cast) {
  return cast_loses_digits(argument_of(*cast.args[0]), cast.type);
}

bool same_expr(const Expr& left, const Expr& right) {
  if (&left == &right) {
    return true;
  }
  return left.kind == right.kind && left.type == right.type && left.constant == right.constant &&
         left.column == right.column && left.function == right.function && left.op == right.op &&
         left.field == right.field &&
         std::ranges::equal(left.args, right.args,
                            [](const ExprPtr& a, const ExprPtr& b) { return same_expr(*a, *b); });
}

}  // namespace tenon
