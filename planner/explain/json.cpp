#include <utility>

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "binder/tree.h"
#include "common/names.h"
#include "common/text/zone.h"
#include "common/url.h"
#include "planner/explain/explain.h"
#include "planner/explain/outline.h"
#include "planner/explain/wording.h"
#include "planner/lookup.h"

namespace tenon::plan {
namespace {

/// The text of one JSON value.
using Json = std::string;
using Members = std::vector<std::pair<std::string, Json>>;

constexpr const char* kNull = "null";
constexpr size_t kLongestInlineValue = 80;

/// On one line if that is short, else an element to a line.
Json enclose(char open, const std::vector<Json>& elements, char close) {
  const std::string inline_text = joined(elements);
  if (inline_text.size() <= kLongestInlineValue) {
    return open + inline_text + close;
  }
  Json out(1, open);
  // A line break is never inside a string, where it is escaped.
  for (const char c : "\n" + joined(elements, ",\n")) {
    out += c;
    out += c == '\n' ? "  " : "";
  }
  return out + '\n' + close;
}

Json object(const Members& members) {
  std::vector<Json> elements;
  for (const auto& [name, value] : members) {
    elements.push_back(fmt::format("\"{}\": {}", name, value));
  }
  return enclose('{', elements, '}');
}

template <typename Item, typename Convert>
Json array(const std::vector<Item>& items, Convert convert) {
  std::vector<Json> elements;
  elements.reserve(items.size());
  for (const Item& item : items) {
    elements.push_back(convert(item));
  }
  return enclose('[', elements, ']');
}

Json sql(const Expr* expr) {
  return expr == nullptr ? kNull : json_quoted(to_sql(*expr));
}
Json text_or_null(std::string_view text) {
  return text.empty() ? kNull : json_quoted(text);
}
Json boolean(bool value) {
  return value ? "true" : "false";
}

template <typename Number>
Json number(const std::optional<Number>& value) {
  return value ? std::to_string(*value) : kNull;
}

Members placement(Members members, const Conjunct& conjunct) {
  members.emplace_back("clause", json_quoted(name_of(conjunct.clause)));
  members.emplace_back("reason", json_quoted(conjunct.reason));
  members.emplace_back("trap", sql(conjunct.trap.get()));
  return members;
}

Json conjunct_json(const Conjunct& conjunct) {
  return object(placement({{"sql", sql(conjunct.expr.get())}}, conjunct));
}

Json comparison_json(const Comparison& comparison) {
  return object(placement({{"sql", json_quoted(comparison_sql(comparison))},
                           {"probe", sql(comparison.probe.get())},
                           {"build", sql(comparison.build.get())},
                           {"type", json_quoted(comparison.build->type.name())}},
                          comparison.source));
}

Json range_json(const Range& range) {
  return object({{"low", json_quoted(comparison_sql(range.low))},
                 {"high", json_quoted(comparison_sql(range.high))}});
}

Json column_json(const bound::Output& output) {
  return object(
      {{"name", json_quoted(output.name)}, {"type", json_quoted(output.value->type.name())}});
}

Json value_json(const std::string& name, const Expr& value) {
  return object(
      {{"name", json_quoted(name)}, {"sql", sql(&value)}, {"trap", sql(find_trap(value))}});
}

class JsonPlan {
 public:
  JsonPlan(const bound::Query& query, const Plan& plan, const Layouts* layouts)
      : query_(query), plan_(plan), layouts_(layouts) {}

  Members whole() const {
    const auto& outputs = outputs_of(plan_);
    Members members = {
        {"output", array(outputs, column_json)},
        {"shape", json_quoted(name_of(plan_.shape))},
        {"warnings", array(plan_.warnings, json_quoted)},
        {"drops_late_rows", boolean(plan_.drops_late_rows)},
        {"pipeline", pipeline(driving_route(plan_))},
        {"select",
         array(outputs, [](const auto& out) { return value_json(out.name, *out.value); })},
    };
    if (query_.settings.zone != nullptr) {
      members.emplace_back("time_zone", json_quoted(query_.settings.zone->name()));
    }
    if (const Members routes = other_routes(); !routes.empty()) {
      members.emplace_back("two_way", object(routes));
    }
    if (layouts_ != nullptr) {
      members.emplace_back("probe_order", array(layouts_->probe_order, [&](size_t side) {
                             return json_quoted(plan_.sides[side].alias);
                           }));
    }
    return members;
  }

 private:
  Members other_routes() const {
    Members routes;
    for (const Pipeline& route : plan_.pipelines) {
      if (route.source.kind == Source::Kind::Arriving) {
        routes = {{"from_right", pipeline(route)}, {"unmatched", kNull}};
      } else if (route.source.kind == Source::Kind::Expired) {
        routes.back().second = pipeline(route);
      }
    }
    return routes;
  }

  Json pipeline(const Pipeline& pipeline) const {
    const Source& source = pipeline.source;
    const bound::Relation& relation = query_.relations[source.relation];
    const auto path = relation.options.find("path");
    const char* stream = source.history_only ? "history" : "stream";
    return object({
        {"relation", json_quoted(relation.name)},
        {"alias", json_quoted(source.alias)},
        {"source", json_quoted(relation.is_stream   ? stream
                               : relation.is_staged ? "stage"
                                                    : "table")},
        {"path", path == relation.options.end() ? kNull : json_quoted(shown_paths(path->second))},
        {"reads", array(column_names(relation, wanted_columns(source)), json_quoted)},
        {"steps", array(pipeline.steps, [&](const Step& each) { return object(step(each)); })},
    });
  }

  Members step(const Step& step) const {
    if (const auto* filter = std::get_if<Filter>(&step)) {
      const Conjunct& conjunct = filter->conjunct;
      const char* name = conjunct.clause == Clause::Select ? "compute" : "filter";
      return placement({{"step", json_quoted(name)}, {"sql", sql(conjunct.expr.get())}}, conjunct);
    }
    if (const auto* limit = std::get_if<Limit>(&step)) {
      return {{"step", json_quoted("limit")},
              {"count", number(limit->count)},
              {"offset", std::to_string(limit->offset)}};
    }
    if (const auto* await = std::get_if<Await>(&step)) {
      return {{"step", json_quoted("wait")},
              {"join", json_quoted(plan_.sides[await->side].alias)},
              {"time", sql(await->time.get())}};
    }
    if (const auto* unnest = std::get_if<Unnest>(&step)) {
      return {{"step", json_quoted("unnest")},
              {"lists", array(unnest->lists, [](const ExprPtr& list) { return sql(list.get()); })},
              {"keeps_empty", boolean(unnest->keeps_empty)}};
    }
    return join_members(plan_.joins[std::get<Probe>(step).join]);
  }

  Members join_members(const Join& join) const {
    const Side& side = plan_.sides[join.side];
    Members members = {
        {"step", json_quoted("join")},
        {"alias", json_quoted(side.alias)},
        {"kind", json_quoted(name_of(eventual_kind(join)))},
        {"form", text_or_null(form_of(plan_, join.side))},
        {"made_inner_by", sql(join.made_inner_by.get())},
        {"build", pipeline(pipeline_of(plan_, join.side))},
        {"keys", array(join.keys, comparison_json)},
        {"nearest", join.asof ? comparison_json(*join.asof) : kNull},
        {"range", join.range ? range_json(*join.range) : kNull},
        {"residuals", array(join.residuals, conjunct_json)},
        {"stores", array(side.stored, [](const auto& s) { return value_json(s.label, *s.value); })},
        {"shape", json_quoted(name_of(join.shape))},
        {"at_most_one", text_or_null(join.at_most_one)},
    };
    if (join.network) {
      members.emplace_back("network", sql(join.network->source.expr.get()));
    }
    if (!join.order.empty()) {
      members.emplace_back("best_by", json_quoted(bound::to_sql(join.order)));
    }
    for (const Fact& fact : stream_facts(query_, plan_, join.side)) {
      members.emplace_back(fact.label, json_quoted(fact.text));
    }
    if (layouts_ != nullptr && join.side < layouts_->sides.size()) {
      members.emplace_back("layout", text_or_null(layouts_->sides[join.side]));
    }
    return members;
  }

  const bound::Query& query_;
  const Plan& plan_;
  const Layouts* layouts_;
};

Json operation_json(const Line& line) {
  return object({{"operation", json_quoted(line.label)},
                 {"sql", json_quoted(line.text)},
                 {"computes",
                  array(line.children, [](const Line& each) { return json_quoted(each.text); })}});
}

Json stage_json(const bound::Query& query, const Stage& stage, const Layouts* layouts) {
  Members members = JsonPlan(query, stage.plan, layouts).whole();
  const Outline operation = operation_lines(stage);
  members.emplace(members.begin(), "name", json_quoted(query.relations[*stage.relation].name));
  members.emplace_back("then", operation.empty() ? kNull : operation_json(operation[0]));
  return object(members);
}

}  // namespace

/// The members are those of the last stage, and `stages` has the others.
std::string to_json(const bound::Query& query, const Stages& stages, const Layouts* layouts) {
  const auto layouts_of = [&](const Stage& stage) {
    return &stage == &stages.all[stages.head] ? layouts : nullptr;
  };
  Members members = JsonPlan(query, stages.all.back().plan, layouts_of(stages.all.back())).whole();
  std::vector<Json> earlier;
  for (const Stage& stage : std::span(stages.all).first(stages.all.size() - 1)) {
    earlier.push_back(stage_json(query, stage, layouts_of(stage)));
  }
  if (stages.all[stages.head].relation) {
    std::ranges::find(members, "shape", &Members::value_type::first)->second =
        json_quoted("summary");
  }
  if (!earlier.empty()) {
    members.emplace_back("stages", enclose('[', earlier, ']'));
  }
  return object(members) + '\n';
}

}  // namespace tenon::plan
