#include "driver/engine_spec.h"

#include <algorithm>

#include "common/invariant.h"
#include "common/names.h"
#include "planner/conjuncts.h"
#include "planner/lookup.h"
#include "runtime/stream/port_state.h"

namespace tenon::driver {
namespace {

using plan::Side;
using plan::Source;
using runtime::Port;

size_t build_port_of(const std::vector<Port>& ports, size_t relation) {
  return std::ranges::find(ports.begin() + 1, ports.end(), relation, &Port::relation) -
         ports.begin();
}

size_t port_of(const std::vector<Port>& ports, const Source& source) {
  return source.kind == Source::Kind::Driving ? 0 : build_port_of(ports, source.relation);
}

size_t port_that_probes(const plan::Plan& plan, const std::vector<Port>& ports, size_t side) {
  const auto prober = std::ranges::find_if(plan.pipelines, [&](const plan::Pipeline& pipeline) {
    return std::ranges::contains(plan::sides_probed_by(plan, pipeline), side);
  });
  invariant(prober != plan.pipelines.end(), "a side whose rows expire is probed");
  return port_of(ports, prober->source);
}

Port new_port(const bound::Query& query, size_t index, Port::Kind kind, bool history_only) {
  const bound::Relation& relation = query.relations[index];
  return {kind,
          index,
          relation.name,
          relation.columns,
          std::vector<bool>(relation.columns.size()),
          {},
          history_only};
}

bool has_option(const bound::Relation& relation, const std::string& name, std::string_view value) {
  const auto option = relation.options.find(name);
  return option != relation.options.end() && same_name(option->second, value);
}

/// PostgreSQL leaves out of an update the large values that did not change.
bool omits_large_values(const bound::Relation& relation) {
  return has_option(relation, "format", "debezium-json") ||
         has_option(relation, "format", "debezium-avro") ||
         has_option(relation, "connector", "postgres");
}

/// The options of the driving stream stand for those that a build stream does not give.
void set_catching_up(const bound::Relation& driving, const bound::Relation& own, Port& port) {
  port.catches_up =
      port.kind == Port::Kind::Build && !port.history_only &&
      !has_option(own.options.contains("catch_up") ? own : driving, "catch_up", "false");
  port.max_staleness = own.max_staleness ? own.max_staleness : driving.max_staleness;
}

/// The driving columns of VARCHAR that nothing reads but the output, as they are.
std::vector<bool> carried_columns(const bound::Query& query, const plan::Plan& plan) {
  const plan::Pipeline& route = plan::driving_route(plan);
  if (plan.reads_as_given) {
    return route.source.as_given;
  }
  ColumnMap reads;
  for (const plan::Step& step : route.steps) {
    plan::for_each_expr(plan, step, [&](const ExprPtr& expr) { add_reads(expr, reads); });
  }
  plan::for_each_expr(plan, route.sink, [&](const ExprPtr& expr) {
    if (expr->kind != ExprKind::Column) {
      add_reads(expr, reads);
    }
  });
  const bool is_stored = std::ranges::any_of(plan.pipelines, [](const plan::Pipeline& pipeline) {
    return pipeline.source.kind == Source::Kind::Driving && !plan::is_route(pipeline);
  });
  const Schema& columns = query.relations[route.source.relation].columns;
  std::vector<bool> carried(columns.size());
  for (size_t column = 0; column < columns.size() && !is_stored; ++column) {
    carried[column] = columns[column].type.id == TypeId::Varchar && route.definitions.empty() &&
                      !reads.contains(route.source.columns[column]);
  }
  return carried;
}

runtime::RowRules rules_of(const bound::Relation& relation, const std::vector<bool>& wanted) {
  runtime::RowRules rules{.relation = relation.name,
                          .columns = relation.columns,
                          .allows_rejects = opts_into_rejects(relation),
                          .refuses_unavailable = has_option(relation, "unavailable", "error")};
  const auto is_wanted = [&](size_t column) { return wanted[column]; };
  std::ranges::copy_if(relation.not_null, std::back_inserter(rules.not_null), is_wanted);
  std::ranges::copy_if(relation.primary_key, std::back_inserter(rules.primary_key), is_wanted);
  return rules;
}

runtime::PortSpec port_spec_of(const bound::Relation& relation, Port port) {
  runtime::PortSpec spec{.rules = rules_of(relation, port.wanted),
                         .idle_timeout = relation.idle_timeout,
                         .max_time_jump = relation.max_time_jump};
  if (relation.watermark && port.wanted[relation.watermark->column]) {
    spec.time_column = relation.watermark->column;
    spec.ticks = ticks_of(relation.columns[*spec.time_column].type);
    spec.delay = runtime::rescaled(relation.watermark->delay, 1, spec.ticks);
    spec.max_time_jump = spec.max_time_jump.transform(
        [&](int64_t jump) { return runtime::rescaled(jump, 1, spec.ticks); });
  }
  if (port.kind == Port::Kind::Driving) {
    spec.rules.append_only = "it drives the query";
    spec.rules.allows_rejects = true;
  } else if (port.kind == Port::Kind::TwoWay) {
    spec.rules.append_only = "it is joined two-way";
  }
  spec.port = std::move(port);
  return spec;
}

runtime::StreamSpec stream_spec_of(const Side& side, const Source& source) {
  const bool is_shadow = side.purpose == Side::Purpose::Shadow;
  const plan::StreamPolicy& policy = *side.stream;
  return {.name = is_shadow ? side.alias + " (filtered)" : side.alias,
          .optional = is_shadow,
          .history_only = source.history_only,
          .defers_changes = policy.defers_changes,
          .load_completed_time = policy.snapshot.load_completed_time,
          .load_idle_timeout = policy.snapshot.load_completed_idle_timeout,
          .ttl = policy.snapshot.state_ttl,
          .awaited = policy.awaited,
          .pruned = policy.pruned,
          .ticks = side.index.order ? ticks_of(side.index.order->time->type) : 1,
          .keep_versions = policy.keep_versions,
          .wait_on_miss = policy.wait_on_miss};
}

}  // namespace

bool opts_into_rejects(const bound::Relation& relation) {
  return has_option(relation, "rejects", "true") || has_option(relation, "rejects", "1");
}

void also_want(std::vector<bool>& wanted, const std::vector<bool>& more) {
  for (size_t column = 0; column < more.size(); ++column) {
    wanted[column] = wanted[column] || more[column];
  }
}

std::vector<Port> ports_of(const bound::Query& query, const plan::Plan& plan) {
  const Source& driving = plan::driving_route(plan).source;
  std::vector<Port> ports{
      new_port(query, driving.relation, Port::Kind::Driving, driving.history_only)};
  ports[0].wanted = driving.wanted;
  ports[0].carried = carried_columns(query, plan);
  for (size_t index = 0; index < plan.sides.size(); ++index) {
    const Source& source = plan::source_of(plan, index);
    if (!plan.sides[index].stream || source.kind == Source::Kind::Driving) {
      continue;
    }
    const size_t place = build_port_of(ports, source.relation);
    if (place == ports.size()) {
      const bool gives_output = plan::find_route(plan, Source::Kind::Arriving, index) != nullptr;
      ports.push_back(new_port(query, source.relation,
                               gives_output ? Port::Kind::TwoWay : Port::Kind::Build, true));
    }
    Port& port = ports[place];
    port.history_only = port.history_only && source.history_only;
    port.append_only = port.append_only || plan.sides[index].stream->append_only;
    port.wait_on_miss = std::max(port.wait_on_miss, plan.sides[index].stream->wait_on_miss);
    set_catching_up(query.relations[driving.relation], query.relations[port.relation], port);
    also_want(port.wanted, source.wanted);
    if (const auto& watermark = query.relations[port.relation].watermark) {
      port.wanted[watermark->column] = true;
    }
  }
  return ports;
}

runtime::EngineSpec engine_spec_of(const bound::Query& query, const plan::Plan& plan,
                                   const Thresholds& thresholds) {
  runtime::EngineSpec spec{.drops_late_rows = plan.drops_late_rows};
  const std::vector<Port> ports = ports_of(query, plan);
  for (const Port& port : ports) {
    spec.ports.push_back(port_spec_of(query.relations[port.relation], port));
  }
  for (size_t index = 0; index < plan.sides.size(); ++index) {
    const Side& side = plan.sides[index];
    if (side.purpose == Side::Purpose::Join) {
      spec.joins.push_back(index);
    }
    if (!side.stream) {
      continue;
    }
    const Source& source = plan::source_of(plan, index);
    runtime::StreamSpec& stream = spec.streams.emplace_back(stream_spec_of(side, source));
    stream.side = index;
    stream.keeps_spares = !stream.optional && !side.stream->append_only &&
                          omits_large_values(query.relations[source.relation]);
    stream.port = port_of(ports, source);
    if (side.stream->reach) {
      stream.expiry = {
          .reach = *side.stream->reach,
          .probing_port = port_that_probes(plan, ports, index),
          .is_scanned = plan::find_route(plan, Source::Kind::Expired, index) != nullptr,
          .timeline_rows = thresholds.timeline_rows};
    }

    runtime::RowRules& rules = spec.ports[stream.port].rules;
    rules.on_time = side.stream->snapshot.on_time.or_else([&] { return rules.on_time; });
    if (side.keeps == plan::Keeps::Versions) {
      rules.append_only = "an ASOF join keeps its versions";
    }
  }
  return spec;
}

std::optional<runtime::WindowGrid> grid_of(const plan::Stage& stage) {
  const auto* grouping = std::get_if<plan::Grouping>(&stage.operation);
  if (grouping == nullptr || !grouping->time) {
    return std::nullopt;
  }
  return runtime::WindowGrid{grouping->time->width, grouping->time->origin};
}

runtime::RowRules table_rules(const bound::Relation& table, const std::vector<bool>& wanted) {
  runtime::RowRules rules = rules_of(table, wanted);
  rules.append_only = "it is a table";
  return rules;
}

}  // namespace tenon::driver
