#pragma once

#include <map>

#include "driver/code_cache.h"
#include "driver/query.h"
#include "runtime/engine_state.h"

namespace tenon::driver {

/// The plan of one stage as machine code, with its sides loaded. Its openers never give null.
class StageEngine {
 public:
  /// `new_sequel` is for a head that is not the last stage. `options` has a budget.
  StageEngine(Query query, size_t stage, const TableOpener& open, runtime::Options options,
              std::function<std::shared_ptr<runtime::Sequel>()> new_sequel = nullptr);
  StageEngine(const StageEngine&) = delete;
  StageEngine& operator=(const StageEngine&) = delete;

  const plan::Plan& plan() const { return plan_; }
  const runtime::Engine& engine() const { return *engine_; }
  const CodeCache& code() const { return code_cache_; }
  std::shared_ptr<const runtime::Wiring> wiring() const {
    return engine_->state().current_wiring();
  }

  /// The program once the sides that depend on the table are loaded again. It changes nothing.
  runtime::Program reloaded(size_t table, const TableOpener& open);

 private:
  /// Builds the sides that `tables` lacks, and the code that probes them all.
  runtime::Program make_program(runtime::TableSet tables, const TableOpener& open,
                                uint64_t& rejected_rows);
  uint64_t load(size_t relation,
                const std::map<size_t, std::shared_ptr<const runtime::SideCode>>& sides,
                runtime::TableSet& tables, const TableOpener& open) const;

  Query query_;
  runtime::Options options_;
  std::optional<plan::Plan> diagnosing_plan_;
  const plan::Plan& plan_;
  CodeCache code_cache_;
  std::optional<runtime::Engine> engine_;
};

}  // namespace tenon::driver
