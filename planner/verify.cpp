#include "planner/verify.h"

#include <algorithm>
#include <set>

#include "common/invariant.h"
#include "planner/conjuncts.h"
#include "planner/lookup.h"

namespace tenon::plan {
namespace {

using Kind = Source::Kind;

bool is_fed_by_stream(const Plan& plan, size_t side) {
  return side < plan.sides.size() && plan.sides[side].stream;
}

void verify_sinks(const Plan& plan) {
  std::vector<size_t> builders(plan.sides.size());
  size_t driving_routes = 0;
  for (const Pipeline& pipeline : plan.pipelines) {
    if (const auto* build = std::get_if<BuildSink>(&pipeline.sink)) {
      invariant(build->side < builders.size(), "a sink builds a side of the plan");
      ++builders[build->side];
    } else if (pipeline.source.kind == Kind::Driving) {
      ++driving_routes;
    }
  }
  invariant(driving_routes == 1, "the driving rows have one route");
  invariant(std::ranges::all_of(builders, [](size_t count) { return count == 1; }),
            "one pipeline builds each side");
}

void verify_comparison(const Comparison& comparison) {
  invariant(comparison.probe->type == comparison.build->type, "a join compares values of one type");
}

void verify_join(const Plan& plan, const Join& join) {
  invariant(join.side < plan.sides.size() && plan.sides[join.side].purpose == Side::Purpose::Join,
            "a join probes a side that is built for it");
  const Side& side = plan.sides[join.side];
  for (const Comparison& key : join.keys) {
    invariant(is_equality(key.op), "a key is an equality");
    verify_comparison(key);
  }
  invariant(join.asof.has_value() == (side.keeps == Keeps::Versions),
            "an ASOF join, and no other, probes versions");
  if (join.asof) {
    verify_comparison(*join.asof);
  }
  const auto is_indexed = [](const Comparison& key, const Index::Key& indexed) {
    return key.build == indexed.value;
  };
  invariant(side.index.keys.empty() || std::ranges::equal(join.keys, side.index.keys, is_indexed),
            "a side is indexed by the keys of its join");
  invariant(!join.shadow || (*join.shadow < plan.sides.size() &&
                             plan.sides[*join.shadow].purpose == Side::Purpose::Shadow),
            "the shadow of a join is a shadow");

  const bool releases_misses = std::ranges::any_of(
      plan.pipelines, [](const Pipeline& each) { return each.source.kind == Kind::Expired; });
  invariant(join.marks == Join::Marks::Nothing || (join.kind == JoinKind::Inner && releases_misses),
            "a join that marks its matches leaves its misses to a route of expired rows");
}

void verify_source(const Plan& plan, const Pipeline& pipeline) {
  const Source& source = pipeline.source;
  invariant(source.columns.size() == source.wanted.size(), "each column is wanted or not");
  if (source.kind == Kind::Arriving || source.kind == Kind::Expired) {
    invariant(is_fed_by_stream(plan, source.side) &&
                  source_of(plan, source.side).relation == source.relation,
              "rows arrive at, and expire from, a side that their stream feeds");
    invariant(source.kind != Kind::Expired || plan.sides[source.side].stream->reach,
              "a side whose expired rows are read has a reach");
  }
}

void verify_steps(const Plan& plan, const Pipeline& pipeline) {
  const auto* build = std::get_if<BuildSink>(&pipeline.sink);
  std::set<size_t> probed;
  for (const Step& step : pipeline.steps) {
    invariant(std::holds_alternative<Filter>(step) || build == nullptr ||
                  !is_fed_by_stream(plan, build->side),
              "the changes of a stream pass only filters");
    if (const auto* probe = std::get_if<Probe>(&step)) {
      invariant(probe->join < plan.joins.size(), "a probe is of a join of the plan");
      const size_t side = plan.joins[probe->join].side;
      invariant(probed.insert(side).second, "a pipeline probes a side once");
      invariant(build == nullptr || side < build->side, "a side comes after those that it probes");
    } else if (const auto* await = std::get_if<Await>(&step)) {
      invariant(is_fed_by_stream(plan, await->side) && plan.sides[await->side].stream->awaited,
                "a wait is for a stream that is awaited");
    }
  }
}

/// The columns that the tuples of a pipeline have so far.
class Tuple {
 public:
  explicit Tuple(const Pipeline& pipeline) : definitions_(pipeline.definitions) {
    for (const size_t column : wanted_columns(pipeline.source)) {
      columns_.insert(pipeline.source.columns[column]);
    }
  }

  void add(const Side& side) {
    for (const Stored& stored : side.stored) {
      columns_.insert(stored.column);
    }
  }

  void add(const Unnest& unnest) {
    for (const ExprPtr& column : unnest.columns) {
      invariant(columns_.insert(column->column).second, "the items of a list have new columns");
    }
  }

  bool has_all_that(const Expr& reader) const {
    if (reader.kind != ExprKind::Column) {
      return std::ranges::all_of(reader.args,
                                 [&](const ExprPtr& argument) { return has_all_that(*argument); });
    }
    if (columns_.contains(reader.column)) {
      return true;
    }
    const auto definition = definitions_.find(reader.column);
    return definition != definitions_.end() &&
           std::ranges::all_of(reads_of(definition->second),
                               [&](const auto& read) { return columns_.contains(read.first); });
  }

 private:
  const ColumnMap& definitions_;
  std::set<ColumnId> columns_;
};

void verify_reads(const Plan& plan, const Pipeline& pipeline) {
  Tuple tuple(pipeline);
  const ExprVisitor check = [&](const ExprPtr& expr) {
    invariant(tuple.has_all_that(*expr), "an expression reads only columns that its tuple has");
  };
  for (const Step& step : pipeline.steps) {
    if (const auto* probe = std::get_if<Probe>(&step)) {
      const Join& join = plan.joins[probe->join];
      // Residuals see the side's row, and keys do not.
      for (const Comparison& key : join.keys) {
        check(key.probe);
      }
      tuple.add(plan.sides[join.side]);
    }
    for_each_expr(plan, step, check);
    if (const auto* unnest = std::get_if<Unnest>(&step)) {
      tuple.add(*unnest);
    }
  }
  for_each_expr(plan, pipeline.sink, check);
}

void verify_output(const Plan& plan, const OutputSink& output) {
  const auto is_alike = [](const bound::Output& left, const bound::Output& right) {
    return left.name == right.name && left.value->type == right.value->type;
  };
  invariant(std::ranges::equal(output.columns, outputs_of(plan), is_alike),
            "all routes give the same columns");
}

}  // namespace

void verify(const Plan& plan) {
  verify_sinks(plan);
  for (const Join& join : plan.joins) {
    verify_join(plan, join);
  }
  for (const Pipeline& pipeline : plan.pipelines) {
    verify_source(plan, pipeline);
    verify_steps(plan, pipeline);
    verify_reads(plan, pipeline);
    if (const auto* output = std::get_if<OutputSink>(&pipeline.sink)) {
      verify_output(plan, *output);
    }
  }
}

}  // namespace tenon::plan
