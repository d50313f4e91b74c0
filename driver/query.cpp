#include "driver/query.h"

#include <algorithm>

#include "driver/engine_spec.h"
#include "driver/script_rows.h"
#include "planner/explain/explain.h"
#include "planner/lookup.h"
#include "planner/planner.h"

namespace tenon::driver {

struct Query::Parts {
  explicit Parts(bound::Query query)
      : bound(std::move(query)), plan(plan::make_plan(bound)), ports(ports_of(bound, plan)) {
    for (const bound::Output& column : plan::outputs_of(plan)) {
      output.push_back({column.name, column.value->type});
    }
  }

  bound::Query bound;
  plan::Plan plan;
  std::vector<runtime::Port> ports;
  Schema output;
};

Query::Query(std::string_view sql, const Environment& environment)
    : Query(bind_script(sql, environment)) {}

Query::Query(bound::Query bound) : parts_(std::make_shared<Parts>(std::move(bound))) {}

const bound::Query& Query::bound() const {
  return parts_->bound;
}
const plan::Plan& Query::plan() const {
  return parts_->plan;
}
const Schema& Query::output() const {
  return parts_->output;
}
const std::vector<runtime::Port>& Query::ports() const {
  return parts_->ports;
}

std::vector<size_t> Query::tables() const {
  std::vector<size_t> tables;
  for (size_t side = 0; side < plan().sides.size(); ++side) {
    const size_t relation = plan::source_of(plan(), side).relation;
    if (!plan().sides[side].stream && !std::ranges::contains(tables, relation)) {
      tables.push_back(relation);
    }
  }
  return tables;
}

std::shared_ptr<Budget> Query::new_budget() const {
  auto budget = std::make_shared<Budget>(bound().settings.memory_limit);
  Account(budget, Budget::Use::Work, "keeping the SQL").reserve(bound().bytes);
  return budget;
}

std::unique_ptr<runtime::Source> Query::script_rows(size_t relation) const {
  return open_script_rows(bound(), relation);
}

std::string Query::explain(ExplainFormat format, const plan::Layouts* layouts) const {
  const auto render = format == ExplainFormat::Text   ? plan::to_text
                      : format == ExplainFormat::Json ? plan::to_json
                                                      : plan::to_dot;
  return render(bound(), plan(), layouts);
}

}  // namespace tenon::driver
