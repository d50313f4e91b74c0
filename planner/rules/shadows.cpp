#include "binder/expr_facts.h"
#include "binder/typing.h"
#include "planner/conjuncts.h"
#include "planner/lookup.h"
#include "planner/rules/rules.h"

namespace tenon::plan {
namespace {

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

Side shadow_of(const Side& side) {
  Side shadow{.alias = side.alias, .purpose = Side::Purpose::Shadow, .index = {.only_asked = true}};
  if (side.keeps != Keeps::All && !side.index.keys.empty()) {
    shadow.keeps = Keeps::Latest;
  }
  for (const Index::Key& key : side.index.keys) {
    shadow.index.keys.push_back({without_traps(key.value), key.null_matches});
  }
  if (side.stream) {
    shadow.stream = StreamPolicy{.snapshot = side.stream->snapshot,
                                 .defers_changes = side.stream->defers_changes};
  }
  return shadow;
}

void add_shadow(const bound::Query& query, Join& join, Plan& plan) {
  Pipeline pipeline = pipeline_of(plan, join.side);
  const std::vector<ExprPtr> filters = take_last_filters(pipeline);
  if (filters.empty()) {
    return;
  }
  for (const ExprPtr& filter : filters) {
    join.filter_texts.push_back(to_sql(*filter));
  }
  const ExprPtr verdict = verdict_of(filters);
  Side shadow = shadow_of(plan.sides[join.side]);
  const auto verdict_column = static_cast<ColumnId>(query.column_count + join.side);
  shadow.stored.push_back({verdict_column, verdict, "verdict"});

  join.shadow = plan.sides.size();
  pipeline.steps.emplace_back(Filter{{.expr = make_not(make_is_null(verdict))}});
  pipeline.sink = BuildSink{*join.shadow};
  plan.sides.push_back(std::move(shadow));
  plan.pipelines.push_back(std::move(pipeline));
}

}  // namespace

void add_shadows(const bound::Query& query, Plan& plan) {
  if (!plan.diagnoses_misses) {
    return;
  }
  // A copy, as the list of pipelines grows.
  const std::vector<Step> steps = driving_route(plan).steps;
  for (const Step& step : steps) {
    const auto* probe = std::get_if<Probe>(&step);
    if (probe == nullptr) {
      continue;
    }
    Join& join = plan.joins[probe->join];
    // The match of a row may yet come to a side that nothing waits for.
    const std::optional<StreamPolicy>& stream = plan.sides[join.side].stream;
    const bool is_reported = !join.is_implied && (!stream || stream->gated);
    join.diagnosed = join.diagnosed || is_reported;
    if (is_reported) {
      add_shadow(query, join, plan);
    }
  }
}

}  // namespace tenon::plan
