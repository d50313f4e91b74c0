#include "planner/rules/key_checks.h"

#include <set>

#include "binder/expr_facts.h"
#include "binder/typing.h"
#include "planner/conjuncts.h"

namespace tenon::plan {
namespace {

Side key_check_of(const bound::Relation& table, const Pipeline& scan) {
  Side check{.alias = scan.alias,
             .span = table.span,
             .kind = JoinKind::Semi,
             .pipeline = scan,
             .purpose = Side::Purpose::KeyCheck};
  check.keys_cover_primary_key = true;
  check.pipeline.steps.clear();
  check.pipeline.wanted.assign(table.columns.size(), false);
  for (const size_t column : table.primary_key) {
    check.pipeline.wanted[column] = true;
    const Field& field = table.columns[column];
    const ExprPtr value = make_column(check.pipeline.columns[column], field.type, field.name);
    check.keys.push_back({value, CompareOp::Equal, value});
  }
  return check;
}

/// Takes the pipeline's last filters off it.
std::vector<ExprPtr> take_last_filters(Pipeline& pipeline) {
  std::vector<ExprPtr> filters;
  while (!pipeline.steps.empty() && std::holds_alternative<Filter>(pipeline.steps.back())) {
    const Conjunct& conjunct = std::get<Filter>(pipeline.steps.back()).conjunct;
    if (conjunct.clause != Clause::Select) {
      filters.insert(filters.begin(), conjunct.expr);
    }
    pipeline.steps.pop_back();
  }
  return filters;
}

/// The index of the first filter that a row fails, or NULL.
ExprPtr verdict_of(const std::vector<ExprPtr>& filters) {
  std::vector<ExprPtr> branches;
  for (size_t index = 0; index < filters.size(); ++index) {
    branches.push_back(
        make_compare(CompareOp::Distinct, without_traps(filters[index]), make_boolean(true)));
    branches.push_back(
        make_constant(Value(TypeId::Integer, Datum::of(static_cast<int32_t>(index)))));
  }
  branches.push_back(make_null(TypeId::Integer));
  return make_case(std::move(branches));
}

std::optional<Side> shadow_of(Side& side, ColumnId verdict_column) {
  Side shadow{.alias = side.alias,
              .span = side.span,
              .kind = JoinKind::Semi,
              .feed = side.feed,
              .pipeline = side.pipeline,
              .keys = side.keys,
              .snapshot = side.snapshot,
              .purpose = Side::Purpose::Shadow};
  const std::vector<ExprPtr> filters = take_last_filters(shadow.pipeline);
  if (filters.empty()) {
    return std::nullopt;
  }
  for (const ExprPtr& filter : filters) {
    side.filter_texts.push_back(to_sql(*filter));
  }
  if (side.keeps != Keeps::All && !side.keys.empty()) {
    shadow.keeps = Keeps::Latest;
  }
  for (Comparison& key : shadow.keys) {
    key.build = without_traps(key.build);
  }
  const ExprPtr verdict = verdict_of(filters);
  shadow.stored.push_back({verdict_column, verdict, "verdict"});
  shadow.pipeline.steps.emplace_back(Filter{{.expr = make_not(make_is_null(verdict))}});
  return shadow;
}

}  // namespace

void add_key_checks(const bound::Query& query, Plan& plan) {
  std::set<size_t> checked;
  for (const Side& side : plan.sides) {
    if (side.keys_are_primary_key && side.pipeline.steps.empty() && !side.range && !side.asof) {
      checked.insert(side.pipeline.relation);
    }
  }
  const size_t joins = plan.sides.size();
  for (size_t index = 0; index < joins; ++index) {
    const Side& side = plan.sides[index];
    const bound::Relation& table = query.relations[side.pipeline.relation];
    if (side.feed == Feed::Table && !table.primary_key.empty() &&
        checked.insert(side.pipeline.relation).second) {
      plan.sides.push_back(key_check_of(table, side.pipeline));
    }
  }
  // A driving file is not checked, as that would take memory that grows with it.
  const bound::Relation& driving = query.relations[plan.main.pipeline.relation];
  if (!driving.is_stream && !driving.rows.empty() && !driving.primary_key.empty() &&
      !checked.contains(plan.main.pipeline.relation)) {
    plan.sides.push_back(key_check_of(driving, plan.main.pipeline));
  }
}

void add_shadows(const bound::Query& query, Plan& plan) {
  for (const Step& step : plan.main.pipeline.steps) {
    const auto* probe = std::get_if<Probe>(&step);
    if (probe == nullptr || plan.sides[probe->side].feed == Feed::TwoWay) {
      continue;
    }
    const auto verdict_column = static_cast<ColumnId>(query.column_count + probe->side);
    if (auto shadow = shadow_of(plan.sides[probe->side], verdict_column)) {
      plan.sides[probe->side].shadow = plan.sides.size();
      plan.sides.push_back(std::move(*shadow));
    }
  }
}

}  // namespace tenon::plan
