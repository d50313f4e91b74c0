#include <algorithm>

#include <fmt/format.h>

#include "planner/lookup.h"
#include "planner/lowering/join_chain.h"
#include "planner/planner.h"
#include "planner/staging/drafts.h"

namespace tenon::plan {
namespace {

/// Follows the driving relations down from the last stage.
size_t find_head(const bound::Query& query, const std::vector<Draft>& drafts) {
  size_t head = drafts.size() - 1;
  for (size_t relation = 0;
       query.relations[relation = leftmost_scan(*drafts[head].select.from).relation].is_staged;) {
    head = std::ranges::find(drafts, relation, &Draft::relation) - drafts.begin();
  }
  return head;
}

size_t first_relation_named(const bound::Select& select) {
  std::optional<size_t> first;
  bound::for_each_node(select.from, [&](const bound::From& from) {
    if (const auto* scan = std::get_if<bound::Scan>(&from.node); scan != nullptr && !first) {
      first = scan->relation;
    }
  });
  return *first;
}

void note_whole_streams(const bound::Query& query, const bound::Select& select, Stages& stages) {
  bound::for_each_node(select.from, [&](const bound::From& from) {
    const auto* scan = std::get_if<bound::Scan>(&from.node);
    if (scan == nullptr || !query.relations[scan->relation].is_stream) {
      return;
    }
    const bound::Relation& stream = query.relations[scan->relation];
    if (scan->snapshot || !stream.primary_key.empty()) {
      throw Error(
          ErrorKind::Unsupported,
          fmt::format(
              "\"{}\" changes, so it cannot be grouped, sorted or united, nor joined after that",
              stream.name),
          from.span,
          "join it to the driving rows before they are grouped, or declare it as a table");
    }
    stages.whole_streams.push_back({scan->relation, scan->history_only, from.span});
  });
}

/// Only the head hears of events, so to any other stage a stream is a table.
Plan plan_stage(const bound::Query& query, const bound::Select& select, bool is_head,
                bool is_alone) {
  if (!has_stream(query, select.from)) {
    return make_plan(query, select, {.reads_as_given = !is_alone});
  }
  if (is_head) {
    return make_plan(query, select);
  }
  bound::Query over_tables = query;
  for (bound::Relation& relation : over_tables.relations) {
    relation.is_stream = false;
  }
  Plan plan = make_plan(over_tables, select);
  driving_route(plan).source.history_only = false;
  return plan;
}

/// From the last stage back, since each tells those before it which columns it reads.
void plan_stages(const bound::Query& query, const std::vector<Draft>& drafts, Stages& stages) {
  std::vector<std::vector<bool>> wanted;
  wanted.reserve(query.relations.size());
  for (const bound::Relation& relation : query.relations) {
    wanted.emplace_back(relation.columns.size());
  }
  stages.all.resize(drafts.size());
  for (size_t index = drafts.size(); index-- > 0;) {
    const Draft& draft = drafts[index];
    Stage& stage = stages.all[index] =
        draft.relation ? finish_draft(draft, wanted[*draft.relation]) : Stage{draft.select};
    if (index != stages.head) {
      note_whole_streams(query, stage.select, stages);
    }
    stage.plan = plan_stage(query, stage.select, index == stages.head, drafts.size() == 1);
    for (const Pipeline& pipeline : stage.plan.pipelines) {
      for (const size_t column : wanted_columns(pipeline.source)) {
        wanted[pipeline.source.relation][column] = true;
      }
    }
  }
}

/// The stages after the head, if its rows reach the output by just one way, on which they drive.
std::optional<std::vector<size_t>> only_way_on(const Stages& stages) {
  std::vector<size_t> way;
  for (std::optional<size_t> relation = stages.all[stages.head].relation; relation;
       relation = stages.all[way.back()].relation) {
    const auto reader = std::ranges::find(stages.all, *relation, [](const Stage& each) {
      return driving_route(each.plan).source.relation;
    });
    if (count_readers(stages, *relation) != 1 || reader == stages.all.end()) {
      return std::nullopt;
    }
    way.push_back(reader - stages.all.begin());
  }
  return way;
}

/// A grouping by windows of time would not wait, but for what follows it.
std::string what_waits(const Stages& stages, bool has_time_key) {
  constexpr std::array kOperations = {"", "GROUP BY, DISTINCT or an aggregate", "ORDER BY",
                                      "a window function"};
  for (size_t index = stages.head + (has_time_key ? 1 : 0); index < stages.all.size(); ++index) {
    const Stage& stage = stages.all[index];
    if ((index == stages.head || (has_time_key && stage.follows_head)) &&
        stage.operation.index() > 0) {
      return kOperations[stage.operation.index()];
    }
  }
  return "a UNION, a RIGHT or FULL JOIN, or a subquery that is computed for each distinct value";
}

bool ends_by_itself(const Plan& plan) {
  return std::ranges::any_of(driving_route(plan).steps, [](const Step& step) {
    const auto* limit = std::get_if<Limit>(&step);
    return limit != nullptr && limit->count;
  });
}

/// Says when the rows of the head can go on.
void plan_flow(const bound::Query& query, Stages& stages) {
  Stage& head = stages.all[stages.head];
  for (Stage& stage : stages.all) {
    stage.follows_head = std::ranges::any_of(stage.plan.pipelines, [&](const Pipeline& each) {
      return depends_on(stages, each.source.relation, *head.relation);
    });
  }
  const std::optional<std::vector<size_t>> way = only_way_on(stages);
  auto* const grouping = std::get_if<Grouping>(&head.operation);
  const std::optional<TimeKey> time =
      grouping != nullptr ? find_time_key(query, head) : std::nullopt;
  const bool closes_windows = time && way && way->size() == 1;
  if (closes_windows) {
    grouping->time = time;
  }
  stages.flows = closes_windows || (way && std::holds_alternative<Passing>(head.operation));
  if (!closes_windows && !ends_by_itself(head.plan)) {
    stages.waits_for_end = what_waits(stages, time.has_value());
  }
}

}  // namespace

Stages make_stages(bound::Query& query, const Thresholds& thresholds) {
  const std::vector<Draft> drafts = draft_stages(query, thresholds);
  Stages stages{.head = find_head(query, drafts)};
  plan_stages(query, drafts, stages);
  stages.has_chosen_driver = driving_route(stages.all[stages.head].plan).source.relation !=
                             first_relation_named(query.select);
  if (stages.all.size() > 1 && stages.all[stages.head].relation) {
    plan_flow(query, stages);
  }
  return stages;
}

}  // namespace tenon::plan
