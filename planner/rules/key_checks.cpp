#include <set>

#include "binder/typing.h"
#include "planner/lookup.h"
#include "planner/rules/rules.h"

namespace tenon::plan {
namespace {

/// `source` is a copy, as the list of pipelines grows.
void add_key_check(const bound::Relation& table, Source source, Plan& plan) {
  Side check{.alias = source.alias,
             .purpose = Side::Purpose::KeyCheck,
             .index = {.only_asked = true, .covers_primary_key = true}};
  source.kind = Source::Kind::Input;
  source.wanted.assign(table.columns.size(), false);
  for (const size_t column : table.primary_key) {
    source.wanted[column] = true;
    const Field& field = table.columns[column];
    check.index.keys.push_back({make_column(source.columns[column], field.type, field.name)});
  }
  plan.pipelines.push_back({.source = std::move(source), .sink = BuildSink{plan.sides.size()}});
  plan.sides.push_back(std::move(check));
}

/// The tables of which some side holds every row under its primary key.
std::set<size_t> checked_by_joins(const Plan& plan) {
  std::set<size_t> checked;
  for (size_t side = 0; side < plan.sides.size(); ++side) {
    const Index& index = plan.sides[side].index;
    const Pipeline& pipeline = pipeline_of(plan, side);
    if (index.is_primary_key && pipeline.steps.empty() && !index.bounds && !index.network &&
        !index.order) {
      checked.insert(pipeline.source.relation);
    }
  }
  return checked;
}

}  // namespace

void add_key_checks(const bound::Query& query, Plan& plan) {
  std::set<size_t> checked = checked_by_joins(plan);
  const auto check = [&](const Source& source) {
    const bound::Relation& table = query.relations[source.relation];
    if (!table.is_stream && !table.primary_key.empty() && checked.insert(source.relation).second) {
      add_key_check(table, source, plan);
    }
  };
  for (const Join& join : plan.joins) {
    check(source_of(plan, join.side));
  }
  // A driving file is not checked, as that would take memory that grows with it.
  const Source& driving = driving_route(plan).source;
  if (!query.relations[driving.relation].rows.empty()) {
    check(driving);
  }
}

}  // namespace tenon::plan
