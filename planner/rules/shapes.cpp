#include <algorithm>

#include "binder/expr_facts.h"
#include "planner/lookup.h"
#include "planner/rules/rules.h"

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
      shape = std::max(shape, plan.joins[probe->join].shape);
    } else if (std::holds_alternative<Unnest>(step)) {
      shape = Shape::Many;
    } else if (std::holds_alternative<Limit>(step) ||
               (filter != nullptr && filter->conjunct.clause != Clause::Select)) {
      shape = std::max(shape, Shape::Filter);
    }
  }
  return shape;
}

void compare_with_primary_key(const bound::Query& query, const Plan& plan, const Pipeline& pipeline,
                              Side& side) {
  const std::vector<size_t>& primary_key = query.relations[pipeline.source.relation].primary_key;
  // A stream may repeat its primary key, and only a change makes that one row.
  const bool keeps_repeats = side.stream && side.stream->append_only;
  if (primary_key.empty() || keeps_repeats || shape_of(plan, pipeline) == Shape::Many) {
    return;
  }
  Index& index = side.index;
  const auto covered_by = [&](auto is_key_of) {
    return std::ranges::all_of(primary_key, [&](size_t column) {
      return std::ranges::any_of(index.keys, [&](const Index::Key& key) {
        return is_key_of(*key.value, pipeline.source.columns[column]);
      });
    });
  };
  index.covers_primary_key = covered_by(tells_apart);
  index.is_primary_key = index.keys.size() == primary_key.size() && covered_by(is_column);
}

std::string why_at_most_one(const bound::Query& query, const Join& join, const Side& side) {
  if (join.kind == JoinKind::Semi || join.kind == JoinKind::Anti) {
    return "it stops at the first match";
  }
  if (join.pick != bound::Pick::All) {
    return join.pick == bound::Pick::Only ? "a second is an error"
           : join.order.empty()           ? "it stops at the first match"
                                          : "it takes the best match";
  }
  if (side.keeps != Keeps::All) {
    return side.keeps == Keeps::Latest ? "LATEST keeps one row for each key"
                                       : "ASOF takes the nearest row";
  }
  if (side.index.covers_primary_key) {
    return "the keys cover the primary key";
  }
  return query.settings.max_fan_out == 1 && !join.is_implied ? "max_fan_out is 1" : "";
}

}  // namespace

void derive_shapes(const bound::Query& query, Plan& plan) {
  for (Join& join : plan.joins) {
    Side& side = plan.sides[join.side];
    compare_with_primary_key(query, plan, pipeline_of(plan, join.side), side);
    join.at_most_one = why_at_most_one(query, join, side);
    if (!join.at_most_one.empty()) {
      join.shape = join.kind == JoinKind::Left ? Shape::Map : Shape::Filter;
    }
  }
  const bool bounds_versions = std::ranges::any_of(
      plan.sides, [](const Side& side) { return side.stream && side.stream->keep_versions; });
  const bool drops_rows = plan.drops_late_rows || bounds_versions;
  plan.shape =
      std::max(shape_of(plan, driving_route(plan)), drops_rows ? Shape::Filter : Shape::Map);
}

}  // namespace tenon::plan
