#include "planner/explain/bound_text.h"

#include <utility>

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "binder/tree.h"
#include "planner/explain/outline.h"
#include "planner/explain/wording.h"

namespace tenon::plan {
namespace {

Line select_line(const bound::Query& query, const bound::Select& select);

Line relation_line(const bound::Relation& relation) {
  const std::string options = options_text(relation);
  Line line{relation.is_stream ? "stream" : "table",
            options.empty() ? relation.name : relation.name + " " + options,
            relation.inferred ? "columns inferred from the data" : ""};
  for (const Field& column : relation.columns) {
    line.children.push_back({"column", fmt::format("{}  [{}]", column.name, column.type.name())});
  }
  if (!relation.primary_key.empty()) {
    line.children.push_back({"key", joined(column_names(relation, relation.primary_key))});
  }
  if (relation.watermark) {
    line.children.push_back({"watermark", watermark_text(relation)});
  }
  if (!relation.rows.empty()) {
    line.children.push_back({"rows", std::to_string(relation.rows.size())});
  }
  return line;
}

std::string snapshot_text(const bound::Relation& relation, const bound::Snapshot& snapshot) {
  std::vector<std::string> arguments = {relation.name};
  if (snapshot.on_time) {
    arguments.push_back("on_time => " + relation.columns[*snapshot.on_time].name);
  }
  if (snapshot.load_completed_time) {
    arguments.push_back("load_completed_time => " + timestamp_text(*snapshot.load_completed_time));
  }
  if (snapshot.load_completed_idle_timeout) {
    arguments.push_back("load_completed_idle_timeout => " +
                        duration_text(*snapshot.load_completed_idle_timeout));
  }
  if (snapshot.state_ttl) {
    arguments.push_back("state_ttl => " + duration_text(*snapshot.state_ttl));
  }
  return fmt::format("SNAPSHOT({})", joined(arguments));
}

Line scan_line(const bound::Relation& relation, const bound::Scan& scan, const std::string& alias) {
  if (relation.columns.empty()) {
    return {"scan", "one row"};
  }
  std::string text = scan.history_only ? fmt::format("table({})", relation.name) : relation.name;
  if (scan.snapshot) {
    text = snapshot_text(relation, *scan.snapshot);
  }
  return {"scan", alias.empty() || alias == text ? text : text + " AS " + alias};
}

Line from_line(const bound::Query& query, const bound::From& from);

Line summary_line(const bound::Query& query, std::string label, const bound::From& input,
                  const ExprPtr& where) {
  Line line{.label = std::move(label), .children = {from_line(query, input)}};
  if (where) {
    line.children.push_back({"where", to_sql(*where)});
  }
  return line;
}

/// Of a Group, an Over or a Union.
Line summary_line(const bound::Query& query, const bound::From& from) {
  Line line{"union all"};
  if (const auto* group = std::get_if<bound::Group>(&from.node)) {
    line = summary_line(query, "group", *group->input, group->where);
    for (const bound::Group::Key& key : group->keys) {
      line.children.push_back({"key", to_sql(*key.value)});
    }
    for (const bound::Group::Aggregated& aggregated : group->aggregates) {
      line.children.push_back({"aggregate", to_sql(aggregated.call)});
    }
  } else if (const auto* over = std::get_if<bound::Over>(&from.node)) {
    line = summary_line(query, "window", *over->input, over->where);
    for (const bound::WindowCall& call : over->calls) {
      line.children.push_back({"call", to_sql(call)});
    }
  } else {
    for (const bound::SelectPtr& branch : std::get<bound::Union>(from.node).branches) {
      line.children.push_back(select_line(query, *branch));
    }
  }
  return line;
}

Line from_line(const bound::Query& query, const bound::From& from) {
  if (const auto* scan = std::get_if<bound::Scan>(&from.node)) {
    return scan_line(query.relations[scan->relation], *scan, from.alias);
  }
  if (const auto* subquery = std::get_if<bound::Subquery>(&from.node)) {
    Line line = select_line(query, *subquery->select);
    line.text = from.alias.empty() ? "" : "AS " + from.alias;
    return line;
  }
  if (const auto* unnest = std::get_if<bound::Unnest>(&from.node)) {
    return {"unnest", to_sql(*unnest)};
  }
  if (!std::holds_alternative<bound::Join>(from.node)) {
    return summary_line(query, from);
  }
  const auto& join = std::get<bound::Join>(from.node);
  Line line{"join", std::string(name_of(join.kind))};
  if (join.form == bound::JoinForm::Asof || join.form == bound::JoinForm::Latest) {
    line.text += join.form == bound::JoinForm::Asof ? " ASOF" : " LATEST";
  }
  if (join.pick != bound::Pick::All) {
    line.text += join.pick == bound::Pick::Only ? ", its only match"
                 : join.order.empty()           ? ", any match"
                                                : ", the first by " + to_sql(join.order);
  }
  line.children.push_back(from_line(query, *join.left));
  line.children.push_back(from_line(query, *join.right));
  if (join.on) {
    line.children.push_back({"on", to_sql(*join.on)});
  }
  return line;
}

Line select_line(const bound::Query& query, const bound::Select& select) {
  Line line{"select"};
  line.children.push_back(from_line(query, *select.from));
  if (select.where) {
    line.children.push_back({"where", to_sql(*select.where)});
  }
  for (const auto& [name, value] : select.outputs) {
    line.children.push_back(
        {"output", fmt::format("{} AS {}  [{}]", to_sql(*value), name, value->type.name())});
  }
  if (!select.order.empty()) {
    line.children.push_back({"order by", to_sql(select.order)});
  }
  if (select.limit) {
    line.children.push_back({"limit", std::to_string(*select.limit)});
  }
  if (select.offset != 0) {
    line.children.push_back({"offset", std::to_string(select.offset)});
  }
  return line;
}

}  // namespace

std::string bound_text(const bound::Query& query) {
  Outline outline;
  for (const bound::Relation& relation : query.relations) {
    if (!relation.name.empty()) {
      outline.push_back(relation_line(relation));
    }
  }
  outline.push_back(select_line(query, query.select));
  return outline_text(outline);
}

}  // namespace tenon::plan
