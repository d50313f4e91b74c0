#pragma once

#include <ranges>

#include "common/thresholds.h"
#include "planner/plan.h"

/// A query as stages. Each is a plan of joins, and an operation on the plan's output. Its result is
/// a relation that later stages read as a table. A query that only joins has one stage.
namespace tenon::plan {

/// Operations name their inputs by their places in the output of the stage's plan.
struct AggregateUse {
  bound::AggregateCall call;
  std::vector<size_t> arguments;
  std::optional<size_t> filter;
  std::vector<SortColumn> order;
};

struct Passing {};

/// A key that is the start of a window of time. Windows are `width` long, and one starts at
/// `origin`.
struct TimeKey {
  size_t key = 0;
  int64_t width = 0;
  int64_t origin = 0;
};

/// Its keys are the passed columns.
struct Grouping {
  std::vector<AggregateUse> aggregates;
  /// If set, the groups of a window are given once the watermark reaches its end.
  std::optional<TimeKey> time;
};

struct Sorting {
  std::vector<SortColumn> order;
  /// No more rows than this are read of it.
  std::optional<uint64_t> most;
};

struct WindowUse {
  bound::WindowCall call;
  AggregateUse aggregate;
  std::vector<size_t> arguments;
  std::optional<size_t> start;
  std::optional<size_t> end;
};

struct Windowing {
  std::vector<size_t> partition;
  std::vector<SortColumn> order;
  std::vector<WindowUse> calls;
};

struct Stage {
  /// What `plan` was made from.
  bound::Select select;
  Plan plan;
  std::variant<Passing, Grouping, Sorting, Windowing> operation;
  /// The inputs that the operation gives on. What it computes comes after them.
  std::vector<size_t> passed;
  /// Nothing for the last stage, which gives the query's output. The stages of a UNION ALL share
  /// one.
  std::optional<size_t> relation;
  /// For each column that the operation gives, its place in the relation. No one reads the others.
  std::vector<size_t> places;
  /// It reads what the head gives, directly or not.
  bool follows_head = false;
};

/// A stream that some stage other than the head reads, to its end, as a table.
struct WholeStream {
  size_t relation = 0;
  bool history_only = false;
  Span span;
};

struct Stages {
  /// Each comes after those that it reads.
  std::vector<Stage> all;
  /// The stage that the driving rows enter, and the only one that streams feed.
  size_t head = 0;
  /// The rows of the head go on to the output before it has ended.
  bool flows = false;
  /// What must see the last driving row before the output is whole, such as `ORDER BY`; or empty.
  std::string waits_for_end;
  /// Another relation drives than the first that the query names, as the counts of rows suggested.
  bool has_chosen_driver = false;
  std::vector<WholeStream> whole_streams;
};

/// Adds the relations and the columns of the stages to `query`.
Stages make_stages(bound::Query& query, const Thresholds& thresholds);

inline auto all_pipelines(const Stages& stages) {
  return stages.all |
         std::views::transform([](const Stage& stage) { return std::span(stage.plan.pipelines); }) |
         std::views::join;
}

/// The stages that give the relation its rows, in order.
std::vector<size_t> producers_of(const Stages& stages, size_t relation);
/// How many pipelines of all stages read it.
size_t count_readers(const Stages& stages, size_t relation);
/// Whether the rows of `relation` depend on those of `table`, or are those.
bool depends_on(const Stages& stages, size_t relation, size_t table);

}  // namespace tenon::plan
