#include "driver/bounds.h"

#include <algorithm>

#include "binder/expr_facts.h"
#include "planner/conjuncts.h"
#include "planner/lookup.h"
#include "planner/stages.h"
#include "runtime/table/table_set.h"

namespace tenon::driver {
namespace {

struct Reader {
  const plan::Plan& plan;
  const plan::Pipeline& pipeline;
};

/// The only pipeline that reads the relation, if a row that it drops has no other effect.
std::optional<Reader> only_reader(const Query& query, size_t relation) {
  const bound::Relation& declared = query.bound().relations[relation];
  // Such a row could still move a watermark, replace another, or break a rule.
  if (plan::count_readers(query.stages(), relation) != 1 || declared.watermark ||
      !declared.primary_key.empty() || !declared.not_null.empty() ||
      declared.options.contains("op_column")) {
    return std::nullopt;
  }
  for (const plan::Stage& stage : query.stages().all) {
    for (const plan::Pipeline& pipeline : stage.plan.pipelines) {
      const plan::Source& source = pipeline.source;
      if (source.relation == relation &&
          (!declared.is_stream || source.kind == plan::Source::Kind::Driving)) {
        return Reader{stage.plan, pipeline};
      }
    }
  }
  return std::nullopt;
}

/// The place of the source's column that `expr` is, if its values can be bounded.
std::optional<size_t> bounded_column(const plan::Source& source, const Expr& expr) {
  const auto place = std::ranges::find(source.columns, expr.column);
  if (expr.kind != ExprKind::Column || place == source.columns.end() ||
      !(runtime::is_signed_word(expr.type) || expr.type.id == TypeId::Varchar)) {
    return std::nullopt;
  }
  return place - source.columns.begin();
}

void add_comparison(const plan::Source& source, const Expr& expr,
                    std::vector<ColumnBounds>& found) {
  if (expr.kind != ExprKind::Compare ||
      (expr.op != CompareOp::Equal && !plan::is_inequality(expr.op))) {
    return;
  }
  const size_t own = expr.args[0]->kind == ExprKind::Constant ? 1 : 0;
  const Expr& other = *expr.args[1 - own];
  const std::optional<size_t> column = bounded_column(source, *expr.args[own]);
  if (!column || other.kind != ExprKind::Constant || other.constant.is_null()) {
    return;
  }
  ColumnBounds& bounds = found.emplace_back(*column, other.constant, other.constant);
  if (expr.op != CompareOp::Equal) {
    (plan::is_greater(expr.op) == (own == 0) ? bounds.most : bounds.least).reset();
  }
}

void add_keys(const plan::Source& source, const plan::Join& join, const runtime::Table& table,
              std::vector<ColumnBounds>& found) {
  if (join.keys.size() != 1 ||
      (join.kind != plan::JoinKind::Inner && join.kind != plan::JoinKind::Semi)) {
    return;
  }
  const Expr& key = *join.keys[0].probe;
  const std::optional<size_t> column = bounded_column(source, key);
  if (const auto range = column ? table.key_range() : std::nullopt) {
    found.push_back({*column, Value(key.type, Datum::of(range->first)),
                     Value(key.type, Datum::of(range->second))});
  }
}

/// The steps before the first that could trap, count rows, or leave a mark on a stream.
std::span<const plan::Step> harmless_steps(const Query& query, const Reader& reader) {
  const plan::Plan& plan = reader.plan;
  const plan::Pipeline& pipeline = reader.pipeline;
  const auto is_harmless = [&](const plan::Step& step) {
    bool can_trap = false;
    plan::for_each_expr(plan, step,
                        [&](const ExprPtr& expr) { can_trap |= find_trap(*expr) != nullptr; });
    const auto* probe = std::get_if<plan::Probe>(&step);
    return !can_trap && (probe != nullptr ? !plan.sides[plan.joins[probe->join].side].stream &&
                                                plan.joins[probe->join].pick != bound::Pick::Only &&
                                                !query.bound().settings.max_fan_out
                                          : std::holds_alternative<plan::Filter>(step));
  };
  return {pipeline.steps.begin(), std::ranges::find_if_not(pipeline.steps, is_harmless)};
}

}  // namespace

std::vector<ColumnBounds> bounds_from_filters(const Query& query, size_t relation) {
  std::vector<ColumnBounds> found;
  if (const std::optional<Reader> reader = only_reader(query, relation)) {
    for (const plan::Step& step : harmless_steps(query, *reader)) {
      const auto* filter = std::get_if<plan::Filter>(&step);
      if (filter != nullptr && filter->conjunct.clause != plan::Clause::Select) {
        add_comparison(reader->pipeline.source, *filter->conjunct.expr, found);
      }
    }
  }
  return found;
}

std::vector<ColumnBounds> bounds_from_keys(const Query& query, const runtime::TableSet& tables) {
  std::vector<ColumnBounds> found;
  if (const std::optional<Reader> reader = only_reader(query, query.ports()[0].relation)) {
    for (const plan::Step& step : harmless_steps(query, *reader)) {
      if (const auto* probe = std::get_if<plan::Probe>(&step)) {
        const plan::Join& join = query.plan().joins[probe->join];
        add_keys(reader->pipeline.source, join, *tables.tables[join.side], found);
      }
    }
  }
  return found;
}

}  // namespace tenon::driver
