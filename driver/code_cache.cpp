#include "driver/code_cache.h"

#include <algorithm>

#include "planner/lowering/lowering.h"
#include "planner/probe_order.h"
#include "runtime/exec/program.h"

namespace tenon::driver {
namespace {

using runtime::TableSet;

auto assumptions_of(const plan::Pipeline& pipeline, const codegen::Facts& facts) {
  std::vector<std::pair<size_t, codegen::TableFacts>> assumptions;
  for (const size_t side : plan::sides_probed_by(pipeline)) {
    assumptions.emplace_back(side, facts[side]);
  }
  return assumptions;
}

plan::ProbeEstimate estimate_of(const runtime::Table& table, const codegen::TableFacts& facts) {
  const bool is_hashed = facts.access.finder == runtime::Finder::Hash;
  return {.single_match = facts.access.spread == runtime::Spread::Unique,
          .kept = static_cast<double>(table.rows().size()) /
                  static_cast<double>(std::max<uint64_t>(table.counters.rows_read, 1)),
          .cost = (is_hashed ? 2.0 : 1.0) * (facts.outgrows_cache ? 1.5 : 1.0)};
}

}  // namespace

CodeCache::CodeCache(const bound::Query& query, const plan::Plan& plan, bool diagnoses_misses)
    : plan_(plan),
      diagnoses_misses_(diagnoses_misses),
      compiler_(query, plan, diagnoses_misses),
      sides_(plan.sides.size()) {}

codegen::Facts CodeCache::facts_of(const TableSet& tables) const {
  codegen::Facts facts(plan_.sides.size());
  for (size_t side = 0; side < facts.size(); ++side) {
    if (const auto& table = tables.tables[side]) {
      // Another thread may be changing the size of a side that a stream feeds.
      const bool is_frozen = plan_.sides[side].feed == plan::Feed::Table;
      facts[side] = {table->access(), is_frozen && table->bytes() > runtime::kCachedBytes};
    }
  }
  return facts;
}

std::vector<std::shared_ptr<const runtime::SideCode>> CodeCache::sides(
    std::span<const size_t> sides, const TableSet& tables) {
  const codegen::Facts facts = facts_of(tables);
  const auto assumed = [&](size_t side) {
    return assumptions_of(plan_.sides[side].pipeline, facts);
  };
  std::vector<size_t> stale;
  std::ranges::copy_if(sides, std::back_inserter(stale), [&](size_t side) {
    return sides_[side].code == nullptr || sides_[side].assumptions != assumed(side);
  });
  if (!stale.empty()) {
    const auto codes = compiler_.compile_sides(stale, facts);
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
  const plan::Route main = ordered_main(tables);
  Assumptions assumptions = assumptions_of(main.pipeline, facts);
  // The code that words a miss probes shadows too.
  for (size_t side = 0; side < facts.size(); ++side) {
    if (plan_.sides[side].purpose == plan::Side::Purpose::Shadow) {
      assumptions.emplace_back(side, facts[side]);
    }
  }
  if (routes_.code == nullptr || routes_.assumptions != assumptions) {
    routes_ = {std::move(assumptions), compiler_.compile_routes(main, facts)};
    ++compilations_;
  }
  return routes_.code;
}

plan::Route CodeCache::ordered_main(const TableSet& tables) const {
  plan::Route main = plan_.main;
  // A miss is laid to the first join as written that had it, and a TTL counts probes as written.
  const bool has_ttl = std::ranges::any_of(
      plan_.sides, [](const plan::Side& side) { return side.snapshot.state_ttl.has_value(); });
  if (diagnoses_misses_ || has_ttl) {
    return main;
  }
  const codegen::Facts facts = facts_of(tables);
  std::vector<plan::ProbeEstimate> estimates(plan_.sides.size());
  for (size_t side = 0; side < estimates.size(); ++side) {
    if (plan_.sides[side].feed == plan::Feed::Table) {
      estimates[side] = estimate_of(*tables.tables[side], facts[side]);
    }
  }
  plan::order_probes(plan_, main.pipeline, estimates);
  return main;
}

std::vector<size_t> CodeCache::probe_order(const TableSet& tables) const {
  return plan::sides_probed_by(ordered_main(tables).pipeline);
}

std::string CodeCache::listing(codegen::Compiler::Listing form, const TableSet& tables) const {
  return compiler_.listing(form, ordered_main(tables), facts_of(tables));
}

}  // namespace tenon::driver
