#include <algorithm>

#include "driver/bounds.h"
#include "driver/evaluation.h"
#include "driver/input_use.h"
#include "driver/query.h"
#include "driver/sequel.h"
#include "planner/lookup.h"

namespace tenon::driver {
namespace {

runtime::Options completed(const Query& query, runtime::Options options) {
  const size_t sides_on_disk = query.sides_on_disk();
  if (sides_on_disk > 0 && (options.stream_store == nullptr || options.table_store == nullptr)) {
    throw Error(ErrorKind::Unsupported, "state = 'disk' in the library, which opens no file", {},
                "run the script with `tenon run`, or with tenon.run in Python");
  }
  options.sides_on_disk = std::max<size_t>(sides_on_disk, 1);
  if (options.budget == nullptr) {
    options.budget = query.new_budget();
  }
  if (options.wall_clock == nullptr) {
    options.wall_clock = query.new_wall_clock();
  }
  return options;
}

/// Whether the head's rows drive the stage, and its sides are the same for every input.
bool can_prepare(const plan::Stages& stages, const plan::Stage& stage) {
  return stage.follows_head &&
         std::ranges::none_of(stage.plan.pipelines, [&](const plan::Pipeline& pipeline) {
           return !plan::is_route(pipeline) && plan::depends_on(stages, pipeline.source.relation,
                                                                *stages.all[stages.head].relation);
         });
}

}  // namespace

struct Session::Parts {
  Parts(Query query, const TableOpener& open, runtime::Options options);

  /// The opener is kept only where it will be called again, since it may hold a host's tables.
  void publish(const TableOpener& open) const {
    backstage->set_tables({backstage->query.has_sequel() ? open : nullptr, engines});
  }
  std::string listing(codegen::Compiler::Listing form) const;

  std::shared_ptr<Backstage> backstage;
  std::optional<StageEngine> head;
  /// As Backstage::Tables.
  std::vector<std::shared_ptr<StageEngine>> engines;
  /// One table is replaced at a time.
  runtime::StateLock replacing;
};

Session::Parts::Parts(Query query, const TableOpener& open, runtime::Options options)
    : backstage(std::make_shared<Backstage>(query, completed(query, std::move(options)))) {
  const plan::Stages& stages = query.stages();
  Evaluation loading(*backstage, {open});
  std::function<std::shared_ptr<runtime::Sequel>()> new_sequel;
  if (query.has_sequel()) {
    new_sequel = [shared = backstage] { return make_sequel(shared); };
  }
  head.emplace(std::move(query), stages.head, loading.opener(), backstage->options,
               std::move(new_sequel));
  for (const plan::Stage& stage : stages.all) {
    engines.push_back(can_prepare(stages, stage) ? loading.engine_of(engines.size()) : nullptr);
  }
  publish(open);
}

/// Of the other stages, it has the plans that are loaded, and every operation.
std::string Session::Parts::listing(codegen::Compiler::Listing form) const {
  const Query& query = backstage->query;
  std::string text = head->code().listing(form, head->wiring()->program.tables);
  for (size_t index = 0; index < engines.size(); ++index) {
    const plan::Stage& stage = query.stages().all[index];
    if (engines[index] != nullptr) {
      text += engines[index]->code().listing(form, engines[index]->wiring()->program.tables);
    }
    if (!std::holds_alternative<plan::Passing>(stage.operation)) {
      text += codegen::operation_listing(form, query.bound(), stage);
    }
  }
  return text;
}

Session::Session(Query query, const TableOpener& open, runtime::Options options)
    : parts_(std::make_unique<Parts>(std::move(query), open, std::move(options))) {}

Session::~Session() = default;

const Query& Session::query() const {
  return parts_->backstage->query;
}

const runtime::Engine& Session::engine() const {
  return parts_->head->engine();
}

std::shared_ptr<const void> Session::replace_table(size_t relation, const TableOpener& open,
                                                   const std::function<void()>& before_swap) {
  const std::scoped_lock guard(parts_->replacing);
  Evaluation loading(*parts_->backstage, {open});
  std::vector<std::pair<const StageEngine*, runtime::Program>> programs;
  programs.emplace_back(&*parts_->head, parts_->head->reloaded(relation, loading.opener()));
  for (const std::shared_ptr<StageEngine>& stage : parts_->engines) {
    if (stage != nullptr) {
      programs.emplace_back(stage.get(), stage->reloaded(relation, loading.opener()));
    }
  }
  if (before_swap) {
    before_swap();
  }
  std::shared_ptr<const void> old = parts_->head->wiring();
  for (auto& [stage, program] : programs) {
    stage->engine().state().swap_program(std::move(program));
  }
  parts_->publish(open);
  return old;
}

bool Session::is_reread(size_t relation) const {
  return driver::is_reread(query(), relation);
}

std::vector<ColumnBounds> Session::key_bounds() const {
  return bounds_from_keys(query(), parts_->head->wiring()->program.tables);
}

plan::Layouts Session::layouts() const {
  const std::shared_lock guard(engine().state().lock);
  const std::shared_ptr<const runtime::Wiring> wiring = parts_->head->wiring();
  const runtime::TableSet& tables = wiring->program.tables;
  plan::Layouts layouts{.probe_order = parts_->head->code().probe_order(tables)};
  for (const auto& table : tables.tables) {
    const std::string& note = table->cache_note;
    layouts.sides.push_back(table->describe() + (note.empty() ? "" : "; " + note));
  }
  return layouts;
}

std::string Session::explain(ExplainFormat format) const {
  const plan::Layouts chosen = layouts();
  return query().explain(format, &chosen);
}

std::vector<StageMetrics> Session::stage_metrics() const {
  return query().stages().all.size() > 1 ? parts_->backstage->metrics()
                                         : std::vector<StageMetrics>();
}

size_t Session::compilations() const {
  return parts_->head->code().compilations();
}

std::string Session::llvm_text() const {
  return parts_->listing(codegen::Compiler::Listing::Llvm);
}

std::string Session::assembly_text() const {
  return parts_->listing(codegen::Compiler::Listing::Assembly);
}

}  // namespace tenon::driver
