#include <algorithm>
#include <map>

#include "driver/bounds.h"
#include "driver/code_cache.h"
#include "driver/engine_spec.h"
#include "driver/fingerprint.h"
#include "driver/query.h"
#include "planner/lookup.h"
#include "planner/planner.h"
#include "runtime/engine_state.h"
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

}  // namespace

struct Session::Parts {
  Parts(Query compiled, runtime::Options run_options)
      : query(std::move(compiled)),
        options(std::move(run_options)),
        diagnosing_plan(options.on_miss ? std::optional(plan::make_plan(query.bound(),
                                                                        {.diagnose_misses = true}))
                                        : std::nullopt),
        plan(diagnosing_plan ? *diagnosing_plan : query.plan()),
        code_cache(query.bound(), plan, options.thresholds.quick_rows) {
    if (options.budget == nullptr) {
      options.budget = query.new_budget();
    }
  }

  /// Builds the sides that `tables` lacks, and the code that probes them all.
  Program make_program(TableSet tables, const TableOpener& open, uint64_t& rejected_rows);
  uint64_t load(size_t relation,
                const std::map<size_t, std::shared_ptr<const runtime::SideCode>>& sides,
                TableSet& tables, const TableOpener& open) const;
  std::string listing(codegen::Compiler::Listing form) const;

  Query query;
  runtime::Options options;
  std::optional<plan::Plan> diagnosing_plan;
  const plan::Plan& plan;
  CodeCache code_cache;
  std::optional<runtime::Engine> engine;
  /// One table is replaced at a time.
  runtime::StateLock replacing;
};

uint64_t Session::Parts::load(
    size_t relation, const std::map<size_t, std::shared_ptr<const runtime::SideCode>>& sides,
    TableSet& tables, const TableOpener& open) const {
  const bound::Relation& table = query.bound().relations[relation];
  std::vector<bool> wanted(table.columns.size());
  std::vector<std::shared_ptr<const runtime::SideCode>> codes;
  for (const auto& [side, code] : sides) {
    also_want(wanted, plan::source_of(plan, side).wanted);
    codes.push_back(code);
  }
  std::unique_ptr<runtime::Source> source = open ? open(relation, wanted) : nullptr;
  if (source == nullptr) {
    source = query.script_rows(relation);
  }
  const runtime::LoadedTables loaded =
      runtime::load_table(*source, table_rules(table, wanted), codes, tables, options);
  auto built = loaded.tables.begin();
  for (const auto& [side, code] : sides) {
    tables.put(side, *built++);
  }
  return loaded.rejected_rows;
}

Program Session::Parts::make_program(TableSet tables, const TableOpener& open,
                                     uint64_t& rejected_rows) {
  for (auto ready = ready_to_build(plan, tables); !ready.empty();
       ready = ready_to_build(plan, tables)) {
    const auto codes = code_cache.sides(ready, tables);
    std::map<size_t, std::map<size_t, std::shared_ptr<const runtime::SideCode>>> by_relation;
    for (size_t index = 0; index < ready.size(); ++index) {
      const size_t relation = plan::source_of(plan, ready[index]).relation;
      if (!plan.sides[ready[index]].stream) {
        by_relation[relation][ready[index]] = codes[index];
      } else {
        const std::string& name = query.bound().relations[relation].name;
        const Account account(options.budget, Budget::Use::State, "storing " + name);
        tables.put(ready[index], runtime::make_changing_table(codes[index], account));
      }
    }
    for (const auto& [relation, sides] : by_relation) {
      rejected_rows += load(relation, sides, tables, open);
    }
  }
  std::shared_ptr<const runtime::Routes> code = code_cache.routes(tables);
  return {std::move(tables), std::move(code)};
}

std::string Session::Parts::listing(codegen::Compiler::Listing form) const {
  return code_cache.listing(form, engine->state().current_wiring()->program.tables);
}

Session::Session(Query query, const TableOpener& open, runtime::Options options)
    : parts_(std::make_unique<Parts>(std::move(query), std::move(options))) {
  runtime::EngineSpec spec =
      engine_spec_of(parts_->query.bound(), parts_->plan, parts_->options.thresholds);
  spec.fingerprint = [query = parts_->query] { return fingerprint_of(query.bound()); };

  TableSet tables(parts_->plan.sides.size());
  uint64_t rejected_rows = 0;
  auto state = std::make_shared<runtime::Engine::State>(
      std::move(spec), parts_->options,
      parts_->make_program(std::move(tables), open, rejected_rows));
  state->totals.rejected_rows = rejected_rows;
  parts_->engine.emplace(std::move(state));
}

Session::~Session() = default;

const Query& Session::query() const {
  return parts_->query;
}
const runtime::Engine& Session::engine() const {
  return *parts_->engine;
}

void Session::replace_table(size_t relation, const TableOpener& open) {
  const std::scoped_lock guard(parts_->replacing);
  runtime::Engine::State& state = engine().state();
  TableSet tables = state.current_wiring()->program.tables;
  for (size_t index = 0; index < parts_->plan.sides.size(); ++index) {
    const bool reads_it = plan::source_of(parts_->plan, index).relation == relation;
    const bool probes_stale =
        std::ranges::any_of(sides_probed_by(parts_->plan, index),
                            [&](size_t inner) { return tables.tables[inner] == nullptr; });
    if (!parts_->plan.sides[index].stream && (reads_it || probes_stale)) {
      tables.put(index, nullptr);
    }
  }
  uint64_t rejected_rows = 0;
  state.swap_program(parts_->make_program(std::move(tables), open, rejected_rows));
}

bool Session::is_reread(size_t relation) const {
  return std::ranges::any_of(parts_->plan.pipelines, [&](const plan::Pipeline& pipeline) {
    return !plan::is_route(pipeline) && pipeline.source.relation == relation &&
           !plan::sides_probed_by(parts_->plan, pipeline).empty();
  });
}

std::vector<ColumnBounds> Session::key_bounds() const {
  return bounds_from_keys(query(), engine().state().current_wiring()->program.tables);
}

plan::Layouts Session::layouts() const {
  runtime::Engine::State& state = engine().state();
  const std::shared_lock guard(state.lock);
  const std::shared_ptr<const runtime::Wiring> wiring = state.current_wiring();
  const TableSet& tables = wiring->program.tables;
  plan::Layouts layouts{.probe_order = parts_->code_cache.probe_order(tables)};
  for (const auto& table : tables.tables) {
    layouts.sides.push_back(table->describe());
  }
  return layouts;
}

std::string Session::explain(ExplainFormat format) const {
  const plan::Layouts chosen = layouts();
  return query().explain(format, &chosen);
}

size_t Session::compilations() const {
  return parts_->code_cache.compilations();
}

std::string Session::llvm_text() const {
  return parts_->listing(codegen::Compiler::Listing::Llvm);
}
std::string Session::assembly_text() const {
  return parts_->listing(codegen::Compiler::Listing::Assembly);
}

}  // namespace tenon::driver
