#include "driver/engine_spec.h"

#include <algorithm>

#include "common/names.h"

namespace tenon::driver {
namespace {

using plan::Feed;
using plan::Side;
using runtime::Port;

bool is_left_of_two_way(const plan::Plan& plan, size_t side) {
  return plan.two_way && plan.two_way->left_side == side;
}

size_t build_port_of(const std::vector<Port>& ports, size_t relation) {
  return std::ranges::find(ports.begin() + 1, ports.end(), relation, &Port::relation) -
         ports.begin();
}

Port new_port(const bound::Query& query, size_t index, Port::Kind kind, bool history_only) {
  const bound::Relation& relation = query.relations[index];
  return {kind,
          index,
          relation.name,
          relation.columns,
          std::vector<bool>(relation.columns.size()),
          history_only};
}

bool opts_into_rejects(const bound::Relation& relation) {
  const auto option = relation.options.find("rejects");
  return option != relation.options.end() &&
         (same_name(option->second, "true") || option->second == "1");
}

runtime::RowRules rules_of(const bound::Relation& relation, const std::vector<bool>& wanted) {
  runtime::RowRules rules{.relation = relation.name,
                          .columns = relation.columns,
                          .allows_rejects = opts_into_rejects(relation)};
  const auto is_wanted = [&](size_t column) { return wanted[column]; };
  std::ranges::copy_if(relation.not_null, std::back_inserter(rules.not_null), is_wanted);
  std::ranges::copy_if(relation.primary_key, std::back_inserter(rules.primary_key), is_wanted);
  return rules;
}

runtime::PortSpec port_spec_of(const bound::Relation& relation, Port port) {
  runtime::PortSpec spec{.rules = rules_of(relation, port.wanted),
                         .idle_timeout = relation.idle_timeout};
  if (relation.watermark && port.wanted[relation.watermark->column]) {
    spec.time_column = relation.watermark->column;
    spec.delay = relation.watermark->delay;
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

runtime::StreamSpec stream_spec_of(const bound::Query& query, const Side& side) {
  const bool is_shadow = side.purpose == Side::Purpose::Shadow;
  const bool keeps_versions = side.keeps == plan::Keeps::Versions && side.feed == Feed::Stream;
  return {.name = is_shadow ? side.alias + " (filtered)" : side.alias,
          .optional = is_shadow,
          .history_only = side.feed == Feed::History,
          .defers_changes =
              side.snapshot.on_time && query.relations[side.pipeline.relation].primary_key.empty(),
          .load_completed_time = side.snapshot.load_completed_time,
          .load_idle_timeout = side.snapshot.load_completed_idle_timeout,
          .ttl = side.snapshot.state_ttl,
          .awaited = side.awaited,
          .pruned = side.pruned,
          .keep_versions = keeps_versions ? query.settings.keep_versions : std::nullopt,
          .two_way = side.feed == Feed::TwoWay,
          .reach = side.expiry.transform([](plan::Expiry expiry) { return expiry.reach; })};
}

}  // namespace

void also_want(std::vector<bool>& wanted, const std::vector<bool>& more) {
  for (size_t column = 0; column < more.size(); ++column) {
    wanted[column] = wanted[column] || more[column];
  }
}

std::vector<Port> ports_of(const bound::Query& query, const plan::Plan& plan) {
  std::vector<Port> ports{
      new_port(query, plan.main.pipeline.relation, Port::Kind::Driving, plan.drives_history_only)};
  ports[0].wanted = plan.main.pipeline.wanted;
  for (size_t index = 0; index < plan.sides.size(); ++index) {
    const Side& side = plan.sides[index];
    if (side.feed == Feed::Table || is_left_of_two_way(plan, index)) {
      continue;
    }
    const size_t place = build_port_of(ports, side.pipeline.relation);
    if (place == ports.size()) {
      ports.push_back(new_port(query, side.pipeline.relation,
                               side.feed == Feed::TwoWay ? Port::Kind::TwoWay : Port::Kind::Build,
                               true));
    }
    Port& port = ports[place];
    port.history_only = port.history_only && side.feed == Feed::History;
    also_want(port.wanted, side.pipeline.wanted);
    if (const auto& watermark = query.relations[port.relation].watermark) {
      port.wanted[watermark->column] = true;
    }
  }
  return ports;
}

runtime::EngineSpec engine_spec_of(const bound::Query& query, const plan::Plan& plan) {
  runtime::EngineSpec spec{.drops_late_rows = plan.drops_late_rows,
                           .memory_limit = Budget(query.settings.memory_limit).limit()};
  const std::vector<Port> ports = ports_of(query, plan);
  for (const Port& port : ports) {
    spec.ports.push_back(port_spec_of(query.relations[port.relation], port));
  }
  for (size_t index = 0; index < plan.sides.size(); ++index) {
    const Side& side = plan.sides[index];
    if (side.purpose == Side::Purpose::Join) {
      spec.joins.push_back(index);
    }
    if (side.feed == Feed::Table) {
      continue;
    }
    runtime::StreamSpec& stream = spec.streams.emplace_back(stream_spec_of(query, side));
    stream.side = index;
    stream.port =
        is_left_of_two_way(plan, index) ? 0 : build_port_of(ports, side.pipeline.relation);
    stream.keeps_misses = stream.port == 0 && plan.two_way->unmatched;

    runtime::RowRules& rules = spec.ports[stream.port].rules;
    rules.on_time = side.snapshot.on_time ? side.snapshot.on_time : rules.on_time;
    if (side.keeps == plan::Keeps::Versions) {
      rules.append_only = "an ASOF join keeps its versions";
    }
  }
  return spec;
}

runtime::RowRules table_rules(const bound::Relation& table, const std::vector<bool>& wanted) {
  runtime::RowRules rules = rules_of(table, wanted);
  rules.append_only = "it is a table";
  return rules;
}

}  // namespace tenon::driver
