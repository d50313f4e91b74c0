#include "planner/rules/shapes.h"

#include <algorithm>

#include "binder/expr_facts.h"

namespace tenon::plan {
namespace {

bool is_column(const Expr& expr, ColumnId column) {
  return expr.kind == ExprKind::Column && expr.column == column;
}

/// Whether `expr` differs wherever the column does.
bool tells_apart(const Expr& expr, ColumnId column) {
  const bool widens = expr.kind == ExprKind::Cast && expr.implicit && !loses_digits(expr) &&
                      !expr.args[0]->type.is_bytes();
  return widens ? tells_apart(*expr.args[0], column) : is_column(expr, column);
}

Shape shape_of(const Plan& plan, const Pipeline& pipeline) {
  Shape shape = Shape::Map;
  for (const Step& step : pipeline.steps) {
    const auto* filter = std::get_if<Filter>(&step);
    if (const auto* probe = std::get_if<Probe>(&step)) {
      shape = std::max(shape, plan.sides[probe->side].shape);
    } else if (std::holds_alternative<Limit>(step) ||
               (filter != nullptr && filter->conjunct.clause != Clause::Select)) {
      shape = std::max(shape, Shape::Filter);
    }
  }
  return shape;
}

void compare_with_primary_key(const bound::Query& query, const Plan& plan, Side& side) {
  const std::vector<size_t>& primary_key = query.relations[side.pipeline.relation].primary_key;
  const bool keeps_history = side.keeps == Keeps::Versions && side.feed != Feed::Table;
  if (primary_key.empty() || keeps_history || side.feed == Feed::TwoWay ||
      shape_of(plan, side.pipeline) == Shape::Many) {
    return;
  }
  const auto covered_by = [&](auto is_key_of) {
    return std::ranges::all_of(primary_key, [&](size_t column) {
      return std::ranges::any_of(side.keys, [&](const Comparison& key) {
        return is_key_of(*key.build, side.pipeline.columns[column]);
      });
    });
  };
  side.keys_cover_primary_key = covered_by(tells_apart);
  side.keys_are_primary_key = side.keys.size() == primary_key.size() && covered_by(is_column);
}

std::string why_at_most_one(const bound::Query& query, const Side& side) {
  if (side.kind == JoinKind::Semi || side.kind == JoinKind::Anti) {
    return "it stops at the first match";
  }
  if (side.keeps != Keeps::All) {
    return side.keeps == Keeps::Latest ? "LATEST keeps one row for each key"
                                       : "ASOF takes the nearest row";
  }
  if (side.keys_cover_primary_key) {
    return "the keys cover the primary key";
  }
  return query.settings.max_fan_out == 1 ? "max_fan_out is 1" : "";
}

}  // namespace

void derive_shapes(const bound::Query& query, Plan& plan) {
  for (Side& side : plan.sides) {
    compare_with_primary_key(query, plan, side);
    if (side.feed != Feed::TwoWay) {
      side.at_most_one = why_at_most_one(query, side);
    }
    if (!side.at_most_one.empty()) {
      side.shape = side.kind == JoinKind::Left ? Shape::Map : Shape::Filter;
    }
  }
  const bool bounds_versions =
      query.settings.keep_versions && std::ranges::any_of(plan.sides, [](const Side& side) {
        return side.keeps == Keeps::Versions && side.feed == Feed::Stream;
      });
  const bool drops_rows = plan.drops_late_rows || bounds_versions;
  plan.shape =
      std::max(shape_of(plan, plan.main.pipeline), drops_rows ? Shape::Filter : Shape::Map);
}

}  // namespace tenon::plan
