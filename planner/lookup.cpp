#include "planner/lookup.h"

#include <algorithm>

#include "common/invariant.h"

namespace tenon::plan {
namespace {

auto& find_pipeline(auto& pipelines, const auto& matches, std::string_view claim) {
  const auto found = std::ranges::find_if(pipelines, matches);
  invariant(found != pipelines.end(), claim);
  return *found;
}

auto& driving_route_in(auto& pipelines) {
  const auto drives = [](const Pipeline& pipeline) {
    return is_route(pipeline) && pipeline.source.kind == Source::Kind::Driving;
  };
  return find_pipeline(pipelines, drives, "the driving rows have a route");
}

auto& builder_in(auto& pipelines, size_t side) {
  const auto builds = [&](const Pipeline& pipeline) {
    const auto* build = std::get_if<BuildSink>(&pipeline.sink);
    return build != nullptr && build->side == side;
  };
  return find_pipeline(pipelines, builds, "a pipeline builds each side");
}

void for_each_expr(const Side& side, const ExprVisitor& visit) {
  for (const Stored& stored : side.stored) {
    visit(stored.value);
  }
  for (const Index::Key& key : side.index.keys) {
    visit(key.value);
  }
  if (side.index.order) {
    visit(side.index.order->time);
  }
  if (side.index.network) {
    visit(side.index.network);
  }
  if (side.index.bounds) {
    visit(side.index.bounds->low.value);
    visit(side.index.bounds->high.value);
  }
}

}  // namespace

bool is_route(const Pipeline& pipeline) {
  return std::holds_alternative<OutputSink>(pipeline.sink);
}

const Pipeline& driving_route(const Plan& plan) {
  return driving_route_in(plan.pipelines);
}
Pipeline& driving_route(Plan& plan) {
  return driving_route_in(plan.pipelines);
}

const std::vector<bound::Output>& outputs_of(const Plan& plan) {
  return std::get<OutputSink>(driving_route(plan).sink).columns;
}

const Pipeline& pipeline_of(const Plan& plan, size_t side) {
  return builder_in(plan.pipelines, side);
}
Pipeline& pipeline_of(Plan& plan, size_t side) {
  return builder_in(plan.pipelines, side);
}

const Source& source_of(const Plan& plan, size_t side) {
  return pipeline_of(plan, side).source;
}

const Pipeline* find_route(const Plan& plan, Source::Kind kind, size_t side) {
  const auto found = std::ranges::find_if(plan.pipelines, [&](const Pipeline& pipeline) {
    return is_route(pipeline) && pipeline.source.kind == kind && pipeline.source.side == side;
  });
  return found == plan.pipelines.end() ? nullptr : &*found;
}

const Join* find_join(const Plan& plan, std::string_view alias) {
  const auto found = std::ranges::find_if(
      plan.joins, [&](const Join& join) { return plan.sides[join.side].alias == alias; });
  return found == plan.joins.end() ? nullptr : &*found;
}

JoinKind eventual_kind(const Join& join) {
  return join.marks == Join::Marks::SourceRow ? JoinKind::Left : join.kind;
}

std::vector<size_t> sides_probed_by(const Plan& plan, const Pipeline& pipeline) {
  std::vector<size_t> sides;
  for (const Step& step : pipeline.steps) {
    if (const auto* probe = std::get_if<Probe>(&step)) {
      sides.push_back(plan.joins[probe->join].side);
    }
  }
  return sides;
}

bool has_ttl(const Side& side) {
  return side.stream && side.stream->snapshot.state_ttl;
}

bool takes_changes(const Side& side) {
  return side.stream && !side.stream->append_only;
}

std::optional<ColumnId> watermark_column(const bound::Query& query, const Source& source) {
  return query.relations[source.relation].watermark.transform(
      [&](const bound::Watermark& watermark) { return source.columns[watermark.column]; });
}

bool is_as_given(const Source& source, size_t column) {
  return !source.as_given.empty() && source.as_given[column];
}

std::vector<size_t> wanted_columns(const Source& source) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < source.wanted.size(); ++column) {
    if (source.wanted[column]) {
      columns.push_back(column);
    }
  }
  return columns;
}

void for_each_expr(const Plan& plan, const Step& step, const ExprVisitor& visit) {
  if (const auto* filter = std::get_if<Filter>(&step)) {
    visit(filter->conjunct.expr);
  } else if (const auto* await = std::get_if<Await>(&step)) {
    visit(await->time);
  } else if (const auto* unnest = std::get_if<Unnest>(&step)) {
    std::ranges::for_each(unnest->lists, visit);
  } else if (const auto* probe = std::get_if<Probe>(&step)) {
    const Join& join = plan.joins[probe->join];
    for (const Comparison& key : join.keys) {
      visit(key.probe);
    }
    if (join.asof) {
      visit(join.asof->probe);
    }
    for (const Conjunct& residual : join.residuals) {
      visit(residual.expr);
    }
    for (const bound::OrderKey& key : join.order) {
      visit(key.value);
    }
  }
}

void for_each_expr(const Plan& plan, const Sink& sink, const ExprVisitor& visit) {
  if (const auto* build = std::get_if<BuildSink>(&sink)) {
    for_each_expr(plan.sides[build->side], visit);
    return;
  }
  for (const bound::Output& column : std::get<OutputSink>(sink).columns) {
    visit(column.value);
  }
}

}  // namespace tenon::plan
