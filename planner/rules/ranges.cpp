#include <algorithm>

#include "binder/expr_facts.h"
#include "planner/conjuncts.h"
#include "planner/rules/rules.h"

namespace tenon::plan {
namespace {

struct Bound {
  Comparison comparison;
  bool may_be_open = false;
};

bool has_index_order(const Type& type) {
  return type.id != TypeId::Boolean && type.id != TypeId::Interval && type.id != TypeId::Nested &&
         type.id != TypeId::Null;
}

std::optional<Comparison> as_inequality(const Expr& expr, const Conjunct& source,
                                        const ColumnMap& stored) {
  if (expr.kind != ExprKind::Compare || !is_inequality(expr.op) ||
      !has_index_order(expr.args[0]->type)) {
    return std::nullopt;
  }
  const auto is_stored = [&](const auto& read) { return stored.contains(read.first); };
  for (const size_t build : {1, 0}) {
    const ColumnMap build_reads = reads_of(expr.args[build]);
    if (!build_reads.empty() && std::ranges::all_of(build_reads, is_stored) &&
        std::ranges::none_of(reads_of(expr.args[1 - build]), is_stored)) {
      return Comparison{expr.args[1 - build], build == 1 ? expr.op : mirrored(expr.op),
                        expr.args[build], source};
    }
  }
  return std::nullopt;
}

/// Whether `test` is `bound IS NULL`, casts aside.
bool tests_null(const Expr& test, const Expr& bound) {
  return test.kind == ExprKind::IsNull &&
         (same_expr(*test.args[0], bound) ||
          (bound.kind == ExprKind::Cast && tests_null(test, *bound.args[0])));
}

/// Matches `x < hi` and `hi IS NULL OR x < hi`.
std::optional<Bound> as_bound(const Conjunct& conjunct, const ColumnMap& stored) {
  const Expr& expr = *conjunct.expr;
  if (const auto comparison = as_inequality(expr, conjunct, stored)) {
    return Bound{*comparison};
  }
  if (expr.kind == ExprKind::Or && expr.args.size() == 2) {
    for (const size_t index : {0, 1}) {
      const auto comparison = as_inequality(*expr.args[index], conjunct, stored);
      if (comparison && tests_null(*expr.args[1 - index], *comparison->build)) {
        return Bound{*comparison, true};
      }
    }
  }
  return std::nullopt;
}

/// A bound that traps is left open in the index, so that it traps as a residual, on a pair.
Bound for_building(Bound bound, const ColumnMap& stored) {
  const ExprPtr value = substitute(bound.comparison.build, stored);
  bound.may_be_open |= find_trap(*value) != nullptr;
  bound.comparison.build = without_traps(value);
  return bound;
}

std::optional<Range> find_range(const Join& join, const Side& side) {
  ColumnMap stored;
  for (const Stored& column : side.stored) {
    stored[column.column] = column.value;
  }
  std::vector<Bound> lows;
  std::vector<Bound> highs;
  for (const Conjunct& residual : join.residuals) {
    if (const auto bound = as_bound(residual, stored)) {
      (is_greater(bound->comparison.op) ? lows : highs).push_back(*bound);
    }
  }
  if (lows.empty() || highs.empty()) {
    return std::nullopt;
  }

  // Two bounds on one point cut the most.
  std::pair best{lows.front(), highs.front()};
  for (const Bound& low : lows) {
    const auto high = std::ranges::find_if(highs, [&](const Bound& each) {
      return same_expr(*each.comparison.probe, *low.comparison.probe);
    });
    if (high != highs.end()) {
      best = {low, *high};
      break;
    }
  }
  const Bound low = for_building(best.first, stored);
  const Bound high = for_building(best.second, stored);
  return Range{low.comparison, high.comparison, low.may_be_open, high.may_be_open};
}

}  // namespace

void find_ranges(const bound::Query& /*query*/, Plan& plan) {
  for (Join& join : plan.joins) {
    const Side& side = plan.sides[join.side];
    if (!side.stream && side.keeps == Keeps::All) {
      join.range = find_range(join, side);
    }
  }
}

}  // namespace tenon::plan
