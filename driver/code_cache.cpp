#include "driver/code_cache.h"

#include <algorithm>

#include "planner/lookup.h"
#include "planner/probe_order.h"
#include "runtime/table/table_set.h"

namespace tenon::driver {
namespace {

using runtime::TableSet;

plan::ProbeEstimate estimate_of(const runtime::Table& table, const codegen::TableFacts& facts) {
  const bool is_hashed = facts.access.finder == runtime::Finder::Hash;
  return {.single_match = facts.access.spread == runtime::Spread::Unique,
          .kept = static_cast<double>(table.rows().size()) /
                  static_cast<double>(std::max<uint64_t>(table.counters.rows_read, 1)),
          .cost = (is_hashed ? 2.0 : 1.0) * (facts.outgrows_cache ? 1.5 : 1.0)};
}

}  // namespace

CodeCache::CodeCache(const bound::Query& query, const plan::Plan& plan, size_t quick_rows)
    : plan_(plan), quick_rows_(quick_rows), compiler_(query, plan), sides_(plan.sides.size()) {}

CodeCache::Assumptions CodeCache::assumptions_of(std::span<const plan::Pipeline> pipelines,
                                                 const codegen::Facts& facts) const {
  Assumptions assumptions;
  for (const plan::Pipeline& pipeline : pipelines) {
    for (const plan::Step& step : pipeline.steps) {
      if (const auto* probe = std::get_if<plan::Probe>(&step)) {
        const plan::Join& join = plan_.joins[probe->join];
        assumptions.emplace_back(join.side, facts[join.side]);
        if (join.shadow) {
          assumptions.emplace_back(*join.shadow, facts[*join.shadow]);
        }
      }
    }
  }
  return assumptions;
}

/// A query that has streams, or has loaded large tables, will not be over soon.
codegen::Tiering CodeCache::tiering_for(const TableSet& tables) const {
  constexpr size_t kLoadsWorthACompile = 4;
  uint64_t rows = 0;
  for (size_t side = 0; side < plan_.sides.size(); ++side) {
    if (plan_.sides[side].is_changing()) {
      return {};
    }
    rows += tables.tables[side] != nullptr ? tables.tables[side]->counters.rows_read : 0;
  }
  return {quick_rows_, rows > kLoadsWorthACompile * quick_rows_};
}

codegen::Facts CodeCache::facts_of(const TableSet& tables) const {
  codegen::Facts facts(plan_.sides.size());
  for (size_t side = 0; side < facts.size(); ++side) {
    if (const auto& table = tables.tables[side]) {
      // Another thread may be changing the size of any other side.
      const bool is_frozen = !plan_.sides[side].is_changing();
      facts[side] = {table->access(), !is_frozen || table->bytes() > runtime::kCachedBytes,
                     is_frozen && table->view().key_bits != nullptr};
    }
  }
  return facts;
}

std::vector<std::shared_ptr<const runtime::SideCode>> CodeCache::sides(
    std::span<const size_t> sides, const TableSet& tables) {
  const codegen::Facts facts = facts_of(tables);
  const auto assumed = [&](size_t side) {
    return assumptions_of({&plan::pipeline_of(plan_, side), 1}, facts);
  };
  std::vector<size_t> stale;
  std::ranges::copy_if(sides, std::back_inserter(stale), [&](size_t side) {
    return sides_[side].code == nullptr || sides_[side].assumptions != assumed(side);
  });
  if (!stale.empty()) {
    const auto codes = compiler_.compile_sides(stale, facts, tiering_for(tables));
    ++compilations_;
    for (size_t index = 0; index < stale.size(); ++index) {
      sides_[stale[index]] = {assumed(stale[index]), codes[index]};
    }
  }
  std::vector<std::shared_ptr<const runtime::SideCode>> codes(sides.size());
  std::ranges::transform(sides, codes.begin(), [&](size_t side) { return sides_[side].code; });
  return codes;
}

std::shared_ptr<const runtime::Routes> CodeCache::routes(const TableSet& tables) {
  const codegen::Facts facts = facts_of(tables);
  const std::vector<plan::Pipeline> routes = ordered_routes(tables);
  Assumptions assumptions = assumptions_of(routes, facts);
  if (routes_.code == nullptr || routes_.assumptions != assumptions) {
    routes_ = {std::move(assumptions),
               compiler_.compile_routes(routes, facts, tiering_for(tables))};
    ++compilations_;
  }
  return routes_.code;
}

plan::Pipeline CodeCache::ordered_driving_route(const TableSet& tables) const {
  const codegen::Facts facts = facts_of(tables);
  std::vector<plan::ProbeEstimate> estimates(plan_.sides.size());
  for (size_t side = 0; side < estimates.size(); ++side) {
    if (!plan_.sides[side].is_changing()) {
      estimates[side] = estimate_of(*tables.tables[side], facts[side]);
    }
  }
  plan::Pipeline route = plan::driving_route(plan_);
  plan::order_probes(plan_, route, estimates);
  return route;
}

std::vector<plan::Pipeline> CodeCache::ordered_routes(const TableSet& tables) const {
  std::vector<plan::Pipeline> routes;
  for (const plan::Pipeline& pipeline : plan_.pipelines) {
    if (plan::is_route(pipeline)) {
      const bool drives = pipeline.source.kind == plan::Source::Kind::Driving;
      routes.push_back(drives ? ordered_driving_route(tables) : pipeline);
    }
  }
  return routes;
}

std::vector<size_t> CodeCache::probe_order(const TableSet& tables) const {
  return plan::sides_probed_by(plan_, ordered_driving_route(tables));
}

std::string CodeCache::listing(codegen::Compiler::Listing form, const TableSet& tables) const {
  return compiler_.listing(form, ordered_routes(tables), facts_of(tables));
}

}  // namespace tenon::driver
