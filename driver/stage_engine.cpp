#include "driver/stage_engine.h"

#include <algorithm>
#include <ranges>

#include "driver/cache/cacheable_rows.h"
#include "driver/cache/recipe.h"
#include "driver/engine_spec.h"
#include "driver/outline.h"
#include "planner/lookup.h"
#include "planner/planner.h"
#include "runtime/exec/loader.h"

namespace tenon::driver {
namespace {

using runtime::Program;
using runtime::TableSet;

std::vector<size_t> sides_probed_by(const plan::Plan& plan, size_t side) {
  return plan::sides_probed_by(plan, plan::pipeline_of(plan, side));
}

/// The missing sides that probe no missing side.
std::vector<size_t> ready_to_build(const plan::Plan& plan, const TableSet& tables) {
  const auto is_built = [&](size_t side) { return tables.tables[side] != nullptr; };
  std::vector<size_t> ready;
  for (size_t side = 0; side < plan.sides.size(); ++side) {
    if (!is_built(side) && std::ranges::all_of(sides_probed_by(plan, side), is_built)) {
      ready.push_back(side);
    }
  }
  return ready;
}

/// Only the head tells of misses, and only the last stage gives the query's output.
runtime::Options options_for(const plan::Stages& stages, size_t stage, runtime::Options options) {
  if (stage != stages.head) {
    options.on_miss = nullptr;
  }
  if (stages.all[stage].relation) {
    Thresholds& thresholds = options.thresholds;
    options.text_form = TextForm::Offsets;
    thresholds.uncached_rows = SIZE_MAX;
    // Threads need larger batches to be worth starting.
    thresholds.batch_rows =
        std::min(thresholds.batch_rows, options.threads == 1 ? thresholds.stage_rows : SIZE_MAX);
  }
  return options;
}

plan::Plan diagnosing_plan(const Query& query, size_t index) {
  const plan::Stage& stage = query.stages().all[index];
  return plan::make_plan(query.bound(), stage.select,
                         {.diagnose_misses = true, .reads_as_given = stage.plan.reads_as_given});
}

}  // namespace

StageEngine::StageEngine(Query query, size_t stage, const TableOpener& open,
                         runtime::Options options,
                         std::function<std::shared_ptr<runtime::Sequel>()> new_sequel)
    : query_(std::move(query)),
      options_(options_for(query_.stages(), stage, std::move(options))),
      diagnosing_plan_(options_.on_miss ? std::optional(diagnosing_plan(query_, stage))
                                        : std::nullopt),
      plan_(diagnosing_plan_ ? *diagnosing_plan_ : query_.stages().all[stage].plan),
      code_cache_(query_.bound(), plan_, options_.thresholds.quick_rows) {
  runtime::EngineSpec spec = engine_spec_of(query_.bound(), plan_, options_.thresholds);
  spec.outline = [query = query_, plan = diagnosing_plan_](const runtime::EngineSpec& own) {
    return outline_of(query, plan ? *plan : query.plan(), own);
  };
  spec.new_sequel = std::move(new_sequel);
  if (stage != query_.stages().head) {
    runtime::PortSpec& port = spec.ports[0];
    port.rules = table_rules(query_.bound().relations[port.port.relation], port.port.wanted);
  } else if (const std::optional<runtime::WindowGrid> grid = grid_of(query_.stages().all[stage])) {
    spec.closes_windows = true;
    // A join that drops late rows has the stricter rule.
    spec.ports[0].windows = std::exchange(spec.drops_late_rows, true) ? std::nullopt : grid;
  }
  uint64_t rejected_rows = 0;
  auto state = std::make_shared<runtime::Engine::State>(
      std::move(spec), options_, make_program(TableSet(plan_.sides.size()), open, rejected_rows));
  state->totals.rejected_rows = rejected_rows;
  engine_.emplace(std::move(state));
}

uint64_t StageEngine::load(size_t relation,
                           const std::map<size_t, std::shared_ptr<const runtime::SideCode>>& sides,
                           TableSet& tables, const TableOpener& open) const {
  const bound::Relation& table = query_.bound().relations[relation];
  std::vector<bool> wanted(table.columns.size());
  std::vector<bool> carried(table.columns.size(), true);
  std::vector<std::shared_ptr<const runtime::SideCode>> codes;
  for (const auto& [side, code] : sides) {
    const plan::Source& source = plan::source_of(plan_, side);
    also_want(wanted, source.wanted);
    for (size_t column = 0; column < carried.size(); ++column) {
      carried[column] = carried[column] && plan::is_as_given(source, column);
    }
    codes.push_back(code);
  }
  const std::unique_ptr<runtime::Source> source = open(relation, {wanted, carried});
  const auto build = [&] {
    return runtime::load_table(*source, table_rules(table, wanted), codes, tables, options_);
  };
  const auto recipe = [&] {
    return recipe_of(query_.bound(), plan_,
                     std::views::keys(sides) | std::ranges::to<std::vector>(), wanted, carried);
  };
  auto* const cacheable = dynamic_cast<CacheableRows*>(source.get());
  const runtime::LoadedTables loaded =
      cacheable != nullptr ? cacheable->load({recipe(), codes, options_, build}) : build();
  auto built = loaded.tables.begin();
  for (const auto& [side, code] : sides) {
    tables.put(side, *built++);
  }
  return loaded.rejected_rows;
}

Program StageEngine::make_program(TableSet tables, const TableOpener& open,
                                  uint64_t& rejected_rows) {
  for (auto ready = ready_to_build(plan_, tables); !ready.empty();
       ready = ready_to_build(plan_, tables)) {
    const auto codes = code_cache_.sides(ready, tables);
    std::map<size_t, std::map<size_t, std::shared_ptr<const runtime::SideCode>>> by_relation;
    for (size_t index = 0; index < ready.size(); ++index) {
      const size_t relation = plan::source_of(plan_, ready[index]).relation;
      if (!plan_.sides[ready[index]].stream) {
        by_relation[relation][ready[index]] = codes[index];
      } else {
        const std::string& name = query_.bound().relations[relation].name;
        const Account account(options_.budget, Budget::Use::State, "storing " + name);
        tables.put(ready[index], runtime::make_changing_table(codes[index], account));
      }
    }
    for (const auto& [relation, sides] : by_relation) {
      rejected_rows += load(relation, sides, tables, open);
    }
  }
  std::shared_ptr<const runtime::Routes> code = code_cache_.routes(tables);
  return {std::move(tables), std::move(code)};
}

Program StageEngine::reloaded(size_t table, const TableOpener& open) {
  TableSet tables = wiring()->program.tables;
  for (size_t index = 0; index < plan_.sides.size(); ++index) {
    const bool reads_it =
        plan::depends_on(query_.stages(), plan::source_of(plan_, index).relation, table);
    const bool probes_stale = std::ranges::any_of(sides_probed_by(plan_, index), [&](size_t inner) {
      return tables.tables[inner] == nullptr;
    });
    if (!plan_.sides[index].stream && (reads_it || probes_stale)) {
      tables.put(index, nullptr);
    }
  }
  uint64_t rejected_rows = 0;
  return make_program(std::move(tables), open, rejected_rows);
}

}  // namespace tenon::driver
