#include "planner/planner.h"

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "planner/lowering/lowering.h"
#include "planner/rules/rules.h"
#include "planner/verify.h"

namespace tenon::plan {

void apply_rule(const Rule& rule, const bound::Query& query, Plan& plan) {
  rule.apply(query, plan);
  try {
    verify(plan);
  } catch (const Error& error) {
    throw Error(ErrorKind::Internal, fmt::format("after the rule {}: {}", rule.name, error.what()));
  }
}

/// Keys are left out, as the runtime looks up whole frames of them in tenon's own layout.
static void choose_columns_as_given(const bound::Query& query, const Plan& plan,
                                    Pipeline& pipeline) {
  ColumnMap keys;
  for (const Step& step : pipeline.steps) {
    if (const auto* probe = std::get_if<Probe>(&step)) {
      for (const Comparison& key : plan.joins[probe->join].keys) {
        add_reads(key.probe, keys);
      }
    }
  }
  Source& source = pipeline.source;
  for (const Field& column : query.relations[source.relation].columns) {
    const Type& type = column.type;
    const bool has_other_layouts = type.id == TypeId::Varchar ||
                                   (type.id == TypeId::Decimal && type.storage() == Storage::Int64);
    source.as_given.push_back(has_other_layouts &&
                              !keys.contains(source.columns[source.as_given.size()]));
  }
}

Plan make_plan(const bound::Query& query, const bound::Select& select, const PlanOptions& options) {
  Plan plan = lower(query, select, options);
  verify(plan);
  for (const Rule& rule : kRules) {
    apply_rule(rule, query, plan);
  }
  plan.reads_as_given = options.reads_as_given;
  for (Pipeline& pipeline : plan.pipelines) {
    const bound::Relation& relation = query.relations[pipeline.source.relation];
    if (plan.reads_as_given && !relation.is_staged) {
      choose_columns_as_given(query, plan, pipeline);
    }
  }
  return plan;
}

}  // namespace tenon::plan
