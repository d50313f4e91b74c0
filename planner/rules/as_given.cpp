#include "planner/rules/as_given.h"

#include <algorithm>

#include "binder/expr_facts.h"
#include "planner/conjuncts.h"

namespace tenon::plan {
namespace {

/// Keys are left out, as the runtime looks up whole frames of them in tenon's own layout.
void choose_columns_as_given(const bound::Query& query, const Plan& plan, Pipeline& pipeline) {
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

bool may_move(const Step& step) {
  const auto* filter = std::get_if<Filter>(&step);
  return filter != nullptr && !filter->conjunct.trap && filter->conjunct.clause != Clause::Select;
}

/// Text and decimals are the widest to fetch. Below them, each further column counts.
size_t cost_of(const Step& filter) {
  const ColumnMap reads = reads_of(std::get<Filter>(filter).conjunct.expr);
  const auto is_wide = [](const auto& read) {
    return read.second->type.is_bytes() || read.second->type.id == TypeId::Decimal;
  };
  return std::ranges::any_of(reads, is_wide) ? SIZE_MAX : reads.size();
}

}  // namespace

void read_as_given(const bound::Query& query, Plan& plan) {
  plan.reads_as_given = true;
  for (Pipeline& pipeline : plan.pipelines) {
    if (!query.relations[pipeline.source.relation].is_staged) {
      choose_columns_as_given(query, plan, pipeline);
    }
    std::ranges::stable_sort(pipeline.steps.begin(),
                             std::ranges::find_if_not(pipeline.steps, may_move), {}, cost_of);
  }
}

}  // namespace tenon::plan
