#include "planner/explain/outline.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "binder/tree.h"
#include "common/text/zone.h"
#include "planner/explain/wording.h"
#include "planner/lookup.h"

namespace tenon::plan {
namespace {

void append(Outline& outline, Outline more) {
  for (Line& line : more) {
    outline.push_back(std::move(line));
  }
}

void note_trap(Line& line, const Expr* trap) {
  if (trap != nullptr) {
    line.children.push_back({"can trap", to_sql(*trap)});
  }
}

Line conjunct_line(std::string label, std::string text, const Conjunct& conjunct) {
  Line line{std::move(label), std::move(text), std::string(name_of(conjunct.clause))};
  if (!conjunct.reason.empty()) {
    line.note += ": " + conjunct.reason;
  }
  note_trap(line, conjunct.trap.get());
  return line;
}

Line comparison_line(std::string label, const Comparison& comparison) {
  std::string text =
      fmt::format("{}  [{}]", comparison_sql(comparison), comparison.build->type.name());
  return conjunct_line(std::move(label), std::move(text), comparison.source);
}

Line range_line(const Range& range) {
  Line line{"range", comparison_sql(range.low) + " AND " + comparison_sql(range.high),
            "an index finds the rows to test"};
  if (range.low_may_be_open || range.high_may_be_open) {
    line.note += "; a NULL bound is open";
  }
  return line;
}

Line limit_line(const Limit& limit) {
  std::string text = limit.count ? std::to_string(*limit.count) : "ALL";
  if (limit.offset != 0) {
    text += fmt::format(" OFFSET {}", limit.offset);
  }
  return {"limit", std::move(text)};
}

Line unnest_line(const Unnest& unnest) {
  std::vector<std::string> parts;
  Line line{"unnest", "", unnest.keeps_empty ? "a row without items stays, with NULLs" : ""};
  for (const ExprPtr& list : unnest.lists) {
    parts.push_back(fmt::format("{}  [{}]", to_sql(*list), list->type.name()));
    note_trap(line, find_trap(*list));
  }
  line.text = joined(parts);
  return line;
}

/// The other columns that a stream side keeps, by which it finds the row that a change is about.
std::string kept_for_changes(const bound::Relation& relation, const Source& source,
                             const Side& side) {
  if (!takes_changes(side)) {
    return "";
  }
  std::vector<std::string> names;
  for (const size_t index : wanted_columns(source)) {
    const auto is_it = [&](const Stored& stored) {
      return stored.value->kind == ExprKind::Column &&
             stored.value->column == source.columns[index];
    };
    if (std::ranges::none_of(side.stored, is_it)) {
      names.push_back(relation.columns[index].name);
    }
  }
  return names.empty() ? "" : fmt::format("and {}, to apply changes", joined(names));
}

Line stores_line(const bound::Relation& relation, const Source& source, const Side& side) {
  Line line{"stores", "", kept_for_changes(relation, source, side)};
  std::vector<std::string> parts;
  for (const Stored& stored : side.stored) {
    const std::string value = to_sql(*stored.value);
    parts.push_back(value == stored.label ? value : fmt::format("{} AS {}", value, stored.label));
    note_trap(line, find_trap(*stored.value));
  }
  line.text = parts.empty() ? "no column" : joined(parts);
  return line;
}

Line output_line(const bound::Output& output) {
  const std::string value = to_sql(*output.value);
  const bool named_by_value = value == output.name || (output.value->kind == ExprKind::Column &&
                                                       value.ends_with("." + output.name));
  Line line{"", fmt::format("{}{}  [{}]", value, named_by_value ? "" : " AS " + output.name,
                            output.value->type.name())};
  note_trap(line, find_trap(*output.value));
  return line;
}

std::string join_title(const Plan& plan, const Join& join) {
  const std::string_view form = form_of(plan, join.side);
  const bool crosses = join.kind == JoinKind::Inner && join.keys.empty() && !join.asof &&
                       join.residuals.empty() && form.empty();
  return fmt::format("{} {}{}{}", crosses ? "CROSS" : name_of(eventual_kind(join)), form,
                     form.empty() ? "" : " ", plan.sides[join.side].alias);
}

std::string_view meaning_of(Shape shape) {
  switch (shape) {
    case Shape::Map:
      return "exactly one row out for each row in";
    case Shape::Filter:
      return "at most one row out for each row in";
    default:
      return "a row in may give several rows out";
  }
}

class Outliner {
 public:
  Outliner(const bound::Query& query, const Plan& plan, const Layouts* layouts)
      : query_(query), plan_(plan), layouts_(layouts) {}

  Outline whole() const {
    const Pipeline& pipeline = driving_route(plan_);
    Outline outline = {source_line("scan", pipeline.source)};
    append(outline, steps(pipeline));
    Line output{"output"};
    for (const bound::Output& column : outputs_of(plan_)) {
      output.children.push_back(output_line(column));
    }
    outline.push_back(std::move(output));
    append(outline, other_routes());
    append(outline, summary());
    return outline;
  }

 private:
  Line source_line(std::string label, const Source& source) const {
    const bound::Relation& relation = query_.relations[source.relation];
    Line line{std::move(label)};
    if (relation.is_staged) {
      line.text = "stage " + relation.name;
      return line;
    }
    if (relation.columns.empty()) {
      line.text = "one row";
      return line;
    }
    const char* stream = source.history_only ? "history of stream" : "stream";
    line.text = fmt::format("{} {}", relation.is_stream ? stream : "table", relation.name);
    if (!source.alias.empty() && source.alias != relation.name) {
      line.text += " AS " + source.alias;
    }
    if (const std::string options = options_text(relation); !options.empty()) {
      line.text += " " + options;
    }
    if (relation.watermark && !source.history_only) {
      line.text += ", watermark " + watermark_text(relation);
    }
    return line;
  }

  Line step_line(const Step& step) const {
    if (const auto* filter = std::get_if<Filter>(&step)) {
      const Conjunct& conjunct = filter->conjunct;
      return conjunct_line(conjunct.clause == Clause::Select ? "compute" : "filter",
                           to_sql(*conjunct.expr), conjunct);
    }
    if (const auto* limit = std::get_if<Limit>(&step)) {
      return limit_line(*limit);
    }
    if (const auto* await = std::get_if<Await>(&step)) {
      return {"wait", await_text(query_, plan_, *await)};
    }
    if (const auto* unnest = std::get_if<Unnest>(&step)) {
      return unnest_line(*unnest);
    }
    return join_line(plan_.joins[std::get<Probe>(step).join]);
  }

  Outline steps(const Pipeline& pipeline) const {
    Outline outline;
    for (const Step& step : pipeline.steps) {
      outline.push_back(step_line(step));
    }
    return outline;
  }

  Line build_line(const Pipeline& pipeline) const {
    Line line = source_line("build", pipeline.source);
    line.children = steps(pipeline);
    line.starts_pipeline = true;
    return line;
  }

  Line join_line(const Join& join) const {
    const size_t side = join.side;
    const Pipeline& build = pipeline_of(plan_, side);
    Line line{"join", join_title(plan_, join)};
    if (join.made_inner_by) {
      line.note = fmt::format("written LEFT, but {} rejects a miss", to_sql(*join.made_inner_by));
    }
    Outline& parts = line.children;
    parts.push_back(build_line(build));
    for (const Comparison& key : join.keys) {
      parts.push_back(comparison_line("key", key));
    }
    if (join.asof) {
      parts.push_back(comparison_line("nearest", *join.asof));
    }
    if (join.range) {
      parts.push_back(range_line(*join.range));
    }
    if (join.network) {
      parts.push_back({"network", to_sql(*join.network->source.expr),
                       "an index finds the rows that hold the address"});
    }
    for (const Conjunct& residual : join.residuals) {
      parts.push_back(conjunct_line("residual", to_sql(*residual.expr), residual));
    }
    if (!join.order.empty()) {
      parts.push_back({"best by", bound::to_sql(join.order)});
    }
    parts.push_back(
        stores_line(query_.relations[build.source.relation], build.source, plan_.sides[side]));
    parts.push_back(matches_line(join));
    for (Fact& fact : stream_facts(query_, plan_, side)) {
      parts.push_back({std::move(fact.label), std::move(fact.text)});
    }
    if (layouts_ != nullptr && side < layouts_->sides.size() && !layouts_->sides[side].empty()) {
      parts.push_back({"layout", layouts_->sides[side]});
    }
    return line;
  }

  Line matches_line(const Join& join) const {
    if (join.shape != Shape::Many) {
      return {"matches", "at most one", join.at_most_one};
    }
    if (const auto& most = query_.settings.max_fan_out) {
      return {"matches", fmt::format("at most {}", *most), "max_fan_out makes more an error"};
    }
    return {"matches", "any number"};
  }

  /// Up to its first join such a route is the build of a side, and after it the driving route.
  Outline other_routes() const {
    Outline outline;
    std::string note;
    for (const Pipeline& route : plan_.pipelines) {
      if (route.source.kind == Source::Kind::Arriving) {
        const std::string& alias = plan_.sides[route.source.side].alias;
        const auto probe = std::ranges::find_if(
            route.steps, [](const Step& step) { return std::holds_alternative<Probe>(step); });
        note = "they go on as rows that leave the join of " + alias;
        outline.push_back({"route", "rows of " + alias, note, {step_line(*probe)}, true});
      } else if (route.source.kind == Source::Kind::Expired) {
        const std::string& alias = plan_.sides[route.source.side].alias;
        outline.push_back({"route",
                           fmt::format("rows of {} that expire without a match", alias),
                           note,
                           {},
                           true});
      }
    }
    return outline;
  }

  Outline summary() const {
    Outline outline;
    for (size_t side = 0; side < plan_.sides.size(); ++side) {
      if (plan_.sides[side].purpose == Side::Purpose::KeyCheck) {
        const bound::Relation& relation = query_.relations[source_of(plan_, side).relation];
        outline.push_back(
            {"check",
             fmt::format("PRIMARY KEY ({}) of {}",
                         joined(column_names(relation, relation.primary_key)), relation.name)});
      }
    }
    if (plan_.drops_late_rows) {
      outline.push_back({"late rows", "are not joined", "they are counted, and go to --rejects"});
    }
    if (query_.settings.zone != nullptr) {
      outline.push_back({"time zone", query_.settings.zone->name()});
    }
    if (layouts_ != nullptr && layouts_->probe_order.size() > 1) {
      std::vector<std::string> aliases(layouts_->probe_order.size());
      std::ranges::transform(layouts_->probe_order, aliases.begin(),
                             [&](size_t side) { return plan_.sides[side].alias; });
      outline.push_back({"order", joined(aliases), "probe order, chosen from the data"});
    }
    outline.push_back(
        {"shape", std::string(name_of(plan_.shape)), std::string(meaning_of(plan_.shape))});
    for (const std::string& warning : plan_.warnings) {
      outline.push_back({"warning", warning});
    }
    return outline;
  }

  const bound::Query& query_;
  const Plan& plan_;
  const Layouts* layouts_;
};

}  // namespace

Outline outline_of(const bound::Query& query, const Plan& plan, const Layouts* layouts) {
  return Outliner(query, plan, layouts).whole();
}

}  // namespace tenon::plan
