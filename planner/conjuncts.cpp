#include "planner/conjuncts.h"

#include <algorithm>

#include "binder/expr_facts.h"
#include "binder/typing.h"

namespace tenon::plan {
namespace {

using Terms = std::vector<ExprPtr>;

/// Finding common terms takes quadratic time, so a larger OR is left as it is.
constexpr uint32_t kHeaviestFactored = 2000;

bool is_true(const Expr& expr) {
  return expr.kind == ExprKind::Constant && !expr.constant.is_null() &&
         expr.constant.datum().as<bool>();
}

bool contains(const Terms& terms, const ExprPtr& wanted) {
  return std::ranges::any_of(terms, [&](const ExprPtr& term) { return same_expr(*term, *wanted); });
}

void add_terms(const ExprPtr& expr, Terms& terms);

/// `(k AND a) OR (k AND b)` is `k AND (a OR b)`, in which `k` may be a key.
void add_factored(const ExprPtr& disjunction, Terms& terms) {
  std::vector<Terms> branches;
  for (const ExprPtr& branch : disjunction->args) {
    add_terms(branch, branches.emplace_back());
  }
  Terms common = branches.front();
  for (const Terms& branch : branches) {
    std::erase_if(common, [&](const ExprPtr& term) { return !contains(branch, term); });
  }
  if (common.empty()) {
    terms.push_back(disjunction);
    return;
  }
  std::ranges::copy(common, std::back_inserter(terms));

  Terms rests;
  for (Terms& branch : branches) {
    std::erase_if(branch, [&](const ExprPtr& term) { return contains(common, term); });
    if (branch.empty()) {
      return;
    }
    rests.push_back(branch.size() == 1 ? branch.front() : make_and(branch, disjunction->span));
  }
  terms.push_back(make_or(std::move(rests), disjunction->span));
}

/// `NOT (a <> b)` is an equality.
ExprPtr without_double_negation(const ExprPtr& expr) {
  if (expr->kind != ExprKind::Not || expr->args[0]->kind != ExprKind::Compare) {
    return expr;
  }
  const Expr& inner = *expr->args[0];
  if (inner.op != CompareOp::NotEqual && inner.op != CompareOp::Distinct) {
    return expr;
  }
  const CompareOp op = inner.op == CompareOp::NotEqual ? CompareOp::Equal : CompareOp::NotDistinct;
  return make_compare(op, inner.args[0], inner.args[1], expr->span);
}

void add_terms(const ExprPtr& expr, Terms& terms) {
  if (expr->kind == ExprKind::And) {
    for (const ExprPtr& argument : expr->args) {
      add_terms(argument, terms);
    }
  } else if (expr->kind == ExprKind::Or && expr->weight <= kHeaviestFactored &&
             find_trap(*expr) == nullptr) {
    add_factored(expr, terms);
  } else if (!is_true(*expr)) {
    terms.push_back(without_double_negation(expr));
  }
}

/// What is computed from `now()` alone fails for all rows or for none, as a constant would.
ExprPtr with_constant_clock(const ExprPtr& expr) {
  if (!reads_clock(*expr)) {
    return expr;
  }
  if (reads_of(expr).empty()) {
    return make_null(expr->type);
  }
  Terms args;
  std::ranges::transform(expr->args, std::back_inserter(args), with_constant_clock);
  return with_args(*expr, std::move(args));
}

}  // namespace

ExprPtr trap_in(const ExprPtr& expr) {
  const Expr* operation = find_trap(*(reads_clock(*expr) ? with_constant_clock(expr) : expr));
  return operation == nullptr ? nullptr : ExprPtr(expr, find_trap(*expr));
}

ExprPtr without_traps(const ExprPtr& expr) {
  return find_trap(*expr) == nullptr ? expr : make_try(expr, expr->span);
}

std::vector<Conjunct> split_conjuncts(const ExprPtr& condition, Clause clause) {
  Terms terms;
  if (condition != nullptr) {
    add_terms(condition, terms);
  }
  std::vector<Conjunct> conjuncts;
  conjuncts.reserve(terms.size());
  for (const ExprPtr& term : terms) {
    conjuncts.push_back({.expr = term, .clause = clause, .trap = trap_in(term)});
  }
  return conjuncts;
}

bool rejects_null(const Expr& condition, const std::function<bool(ColumnId)>& is_null) {
  const auto rejects = [&](const ExprPtr& argument) { return rejects_null(*argument, is_null); };
  if (condition.kind == ExprKind::And) {
    return std::ranges::any_of(condition.args, rejects);
  }
  if (condition.kind == ExprKind::Or) {
    return std::ranges::all_of(condition.args, rejects);
  }
  if (condition.kind == ExprKind::Not && condition.args[0]->kind == ExprKind::IsNull) {
    return propagates_null(*condition.args[0]->args[0], is_null);
  }
  return propagates_null(condition, is_null);
}

CompareOp mirrored(CompareOp op) {
  switch (op) {
    case CompareOp::Less:
      return CompareOp::Greater;
    case CompareOp::LessEqual:
      return CompareOp::GreaterEqual;
    case CompareOp::Greater:
      return CompareOp::Less;
    case CompareOp::GreaterEqual:
      return CompareOp::LessEqual;
    default:
      return op;
  }
}

bool is_equality(CompareOp op) {
  return op == CompareOp::Equal || op == CompareOp::NotDistinct;
}

bool is_inequality(CompareOp op) {
  return mirrored(op) != op;
}

bool is_greater(CompareOp op) {
  return op == CompareOp::Greater || op == CompareOp::GreaterEqual;
}

bool keeps_time(const Expr& expr) {
  if (expr.kind != ExprKind::Cast || !expr.args[0]->type.is_timestamp()) {
    return false;
  }
  return (expr.type.is_timestamp() || expr.type.id == TypeId::TimestampNs) &&
         expr.type.zone == nullptr && expr.args[0]->type.zone == nullptr;
}

bool cuts_nanoseconds(const Expr& expr) {
  return expr.kind == ExprKind::Cast && expr.args[0]->type.id == TypeId::TimestampNs &&
         expr.type.id == TypeId::Timestamp;
}

bool is_time_column(const Expr& expr, ColumnId column) {
  if (keeps_time(expr)) {
    return is_time_column(*expr.args[0], column);
  }
  return expr.kind == ExprKind::Column && expr.column == column;
}

}  // namespace tenon::plan
