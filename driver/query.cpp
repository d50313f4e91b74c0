#include "driver/query.h"

#include <algorithm>

#include "driver/engine_spec.h"
#include "driver/script_rows.h"
#include "planner/explain/explain.h"
#include "planner/lookup.h"
#include "planner/stages.h"

namespace tenon::driver {

struct Query::Parts {
  explicit Parts(bound::Query query)
      : bound(std::move(query)),
        stages(plan::make_stages(bound, Thresholds::from_environment())),
        ports(ports_of(bound, stages.all[stages.head].plan)) {
    for (const bound::Output& column : plan::outputs_of(stages.all.back().plan)) {
      output.push_back({column.name, column.value->type});
    }
  }

  bound::Query bound;
  plan::Stages stages;
  std::vector<runtime::Port> ports;
  Schema output;
};

Query::Query(std::string_view sql, const Environment& environment)
    : Query(bind_script(sql, environment)) {}

Query::Query(bound::Query bound) : parts_(std::make_shared<Parts>(std::move(bound))) {}

const bound::Query& Query::bound() const {
  return parts_->bound;
}
const plan::Stages& Query::stages() const {
  return parts_->stages;
}

const plan::Plan& Query::plan() const {
  return stages().all[stages().head].plan;
}

bool Query::has_sequel() const {
  return stages().all[stages().head].relation.has_value();
}
const Schema& Query::output() const {
  return parts_->output;
}
const std::vector<runtime::Port>& Query::ports() const {
  return parts_->ports;
}

std::vector<size_t> Query::tables() const {
  std::vector<size_t> tables;
  const auto add = [&](size_t relation) {
    if (!bound().relations[relation].is_staged && !std::ranges::contains(tables, relation)) {
      tables.push_back(relation);
    }
  };
  for (const plan::Stage& stage : stages().all) {
    for (size_t side = 0; side < stage.plan.sides.size(); ++side) {
      if (!stage.plan.sides[side].stream) {
        add(plan::source_of(stage.plan, side).relation);
      }
    }
    if (&stage.plan != &plan()) {
      add(plan::driving_route(stage.plan).source.relation);
    }
  }
  return tables;
}

size_t Query::sides_on_disk() const {
  size_t sides = 0;
  for (const plan::Stage& stage : stages().all) {
    sides += std::ranges::count_if(stage.plan.sides, &plan::Side::is_on_disk);
  }
  return sides;
}

std::shared_ptr<Budget> Query::new_budget() const {
  auto budget = std::make_shared<Budget>(bound().settings.memory_limit);
  Account(budget, Budget::Use::Work, "keeping the SQL").reserve(bound().bytes);
  return budget;
}

std::shared_ptr<runtime::WallClock> Query::new_wall_clock() const {
  return bound().started_at ? std::make_shared<runtime::WallClock>(*bound().started_at) : nullptr;
}

std::unique_ptr<runtime::Source> Query::script_rows(size_t relation) const {
  return open_script_rows(bound(), relation);
}

std::string Query::explain(ExplainFormat format, const plan::Layouts* layouts) const {
  const auto render = format == ExplainFormat::Text   ? plan::to_text
                      : format == ExplainFormat::Json ? plan::to_json
                                                      : plan::to_dot;
  return render(bound(), stages(), layouts);
}

}  // namespace tenon::driver
