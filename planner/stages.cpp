#include "planner/stages.h"

#include <algorithm>
#include <set>

namespace tenon::plan {

std::vector<size_t> producers_of(const Stages& stages, size_t relation) {
  std::vector<size_t> producers;
  for (size_t index = 0; index < stages.all.size(); ++index) {
    if (stages.all[index].relation == relation) {
      producers.push_back(index);
    }
  }
  return producers;
}

size_t count_readers(const Stages& stages, size_t relation) {
  return std::ranges::count(all_pipelines(stages), relation,
                            [](const Pipeline& each) { return each.source.relation; });
}

bool depends_on(const Stages& stages, size_t relation, size_t table) {
  std::set<size_t> dependent = {table};
  for (const Stage& stage : stages.all) {
    const auto is_dependent = [&](const Pipeline& each) {
      return dependent.contains(each.source.relation);
    };
    if (stage.relation && std::ranges::any_of(stage.plan.pipelines, is_dependent)) {
      dependent.insert(*stage.relation);
    }
  }
  return dependent.contains(relation);
}

}  // namespace tenon::plan
