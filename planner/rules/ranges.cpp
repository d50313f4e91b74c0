#include <algorithm>
#include <utility>

#include "binder/expr_facts.h"
#include "binder/typing.h"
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

/// Whether `build` reads the side and nothing else, and `probe` does not read it.
bool lies_across(const ExprPtr& probe, const ExprPtr& build, const ColumnMap& stored) {
  const auto is_stored = [&](const auto& read) { return stored.contains(read.first); };
  const ColumnMap build_reads = reads_of(build);
  return !build_reads.empty() && std::ranges::all_of(build_reads, is_stored) &&
         !reads_clock(*build) && std::ranges::none_of(reads_of(probe), is_stored);
}

std::optional<Comparison> as_inequality(const Expr& expr, const Conjunct& source,
                                        const ColumnMap& stored) {
  if (expr.kind != ExprKind::Compare || !is_inequality(expr.op) ||
      !has_index_order(expr.args[0]->type)) {
    return std::nullopt;
  }
  for (const size_t build : {1, 0}) {
    if (lies_across(expr.args[1 - build], expr.args[build], stored)) {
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

std::optional<Range> find_range(const Join& join, const ColumnMap& stored) {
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

/// The side has the networks, or else the addresses, which then lie between two ends. Like a key,
/// its value is computed for every row.
bool take_containment(const Conjunct& conjunct, const ColumnMap& stored, Join& join) {
  const auto [address, network] =
      as_containment(*conjunct.expr).value_or(std::pair<ExprPtr, ExprPtr>());
  if (address && lies_across(address, network, stored)) {
    join.network = {address, CompareOp::Equal, substitute(network, stored), conjunct};
  } else if (address && lies_across(network, address, stored)) {
    const ExprPtr build = substitute(address, stored);
    join.range = {{make_call("last_address", {network}), CompareOp::GreaterEqual, build, conjunct},
                  {make_call("network", {network}), CompareOp::LessEqual, build, conjunct}};
  }
  return join.network || join.range;
}

}  // namespace

void find_ranges(const bound::Query& /*query*/, Plan& plan) {
  for (Join& join : plan.joins) {
    const Side& side = plan.sides[join.side];
    if ((side.stream && !side.stream->gated) || side.keeps != Keeps::All) {
      continue;
    }
    ColumnMap stored;
    for (const Stored& column : side.stored) {
      stored[column.column] = column.value;
    }
    if (std::ranges::none_of(join.residuals, [&](const Conjunct& each) {
          return take_containment(each, stored, join);
        })) {
      join.range = find_range(join, stored);
    }
  }
}

}  // namespace tenon::plan
