#include <algorithm>

#include <fmt/format.h>

#include "binder/tree.h"
#include "planner/explain/outline.h"
#include "planner/explain/wording.h"
#include "planner/lookup.h"

namespace tenon::plan {
namespace {

class OperationOutliner {
 public:
  explicit OperationOutliner(const Stage& stage) : stage_(stage), inputs_(outputs_of(stage.plan)) {}

  Outline operator()(const Passing& /*passing*/) const { return {}; }

  Outline operator()(const Grouping& grouping) const {
    const bool has_keys = !stage_.passed.empty();
    Line line{"group", has_keys ? "by " + listed(stage_.passed) : "all rows",
              has_keys ? "in order of first appearance" : ""};
    for (const AggregateUse& use : grouping.aggregates) {
      line.children.push_back(result_line(bound::to_sql(use.call), use.call.call->type));
    }
    if (grouping.time) {
      line.children.push_back(
          {"window", duration_text(grouping.time->width) + " long",
           "given once the watermark reaches its end; a row after that is late"});
    }
    return {line};
  }

  Outline operator()(const Sorting& sorting) const {
    return {{"sort", "by " + listed(sorting.order),
             sorting.most ? fmt::format("keeps only the first {}", *sorting.most) : ""}};
  }

  Outline operator()(const Windowing& windowing) const {
    Line line{
        "window",
        windowing.partition.empty() ? "over all rows" : "for each " + listed(windowing.partition),
        "a partition must fit in memory"};
    for (const WindowUse& use : windowing.calls) {
      line.children.push_back(result_line(bound::to_sql(use.call), use.call.result->type));
    }
    return {line};
  }

 private:
  static Line result_line(const std::string& sql, const Type& type) {
    return {"", fmt::format("{}  [{}]", sql, type.name())};
  }

  std::string listed(const std::vector<SortColumn>& columns) const {
    std::vector<bound::OrderKey> keys;
    keys.reserve(columns.size());
    for (const auto& [column, direction] : columns) {
      keys.push_back({inputs_[column].value, direction});
    }
    return bound::to_sql(keys);
  }

  std::string listed(const std::vector<size_t>& columns) const {
    std::vector<SortColumn> ascending;
    std::ranges::transform(columns, std::back_inserter(ascending),
                           [](size_t column) { return SortColumn{column}; });
    return listed(ascending);
  }

  const Stage& stage_;
  const std::vector<bound::Output>& inputs_;
};

std::string note_on(const Stages& stages, size_t index) {
  if (index == stages.head) {
    return stages.has_chosen_driver ? "its scan drives the query, chosen from the data"
                                    : "its scan drives the query";
  }
  return "";
}

}  // namespace

Outline operation_lines(const Stage& stage) {
  return std::visit(OperationOutliner(stage), stage.operation);
}

Outline outline_of(const bound::Query& query, const Stages& stages, const Layouts* layouts) {
  if (stages.all.size() == 1) {
    return outline_of(query, stages.all[0].plan, layouts);
  }
  Outline outline;
  for (size_t index = 0; index < stages.all.size(); ++index) {
    const Stage& stage = stages.all[index];
    Outline lines = outline_of(query, stage.plan, index == stages.head ? layouts : nullptr);
    const auto output = std::ranges::find(lines, "output", &Line::label);
    const Outline operation = operation_lines(stage);
    lines.insert(output + 1, operation.begin(), operation.end());
    // The shape of one stage says nothing of the query's, unless it is the only one that rows pass.
    std::erase_if(lines, [&](const Line& line) {
      return line.label == "shape" && (stage.relation || index != stages.head);
    });
    outline.push_back({"stage", stage.relation ? query.relations[*stage.relation].name : "result",
                       note_on(stages, index), std::move(lines)});
  }
  if (!stages.waits_for_end.empty()) {
    outline.push_back({"waits", "for the end of the driving rows"});
  }
  return outline;
}

}  // namespace tenon::plan
