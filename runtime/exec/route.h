#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "runtime/exec/pump.h"

namespace tenon::runtime {

/// The pipelines that one source feeds, and the Pumps that are not in use. It takes no lock.
class Route {
 public:
  /// The tables, the options and what the pipelines refer to must outlive it.
  Route(std::vector<Pipeline> pipelines, const TableSet& tables, const Options& options)
      : pipelines_(std::move(pipelines)), tables_(tables), options_(options) {}
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route() {
    for (std::atomic<Pump*>& spare : spares_) {
      delete spare.load();
    }
  }

  const std::vector<Pipeline>& pipelines() const { return pipelines_; }
  const Options& options() const { return options_; }
  /// Probes change such a side, so only one may run at a time.
  bool probes_disk() const {
    const auto is_on_disk = [&](const StepCode& step) {
      return step.kind == StepCode::Kind::Probe &&
             tables_.tables[step.probe.side]->pager() != nullptr;
    };
    return std::ranges::any_of(pipelines_, [&](const Pipeline& pipeline) {
      return std::ranges::any_of(pipeline.code.steps, is_on_disk);
    });
  }

  std::unique_ptr<Pump> take_pump() const {
    for (std::atomic<Pump*>& spare : spares_) {
      Pump* pump =
          spare.load(std::memory_order_relaxed) == nullptr ? nullptr : spare.exchange(nullptr);
      if (pump != nullptr) {
        return std::unique_ptr<Pump>(pump);
      }
    }
    return std::make_unique<Pump>(pipelines_, tables_, options_);
  }

  void give_back(std::unique_ptr<Pump> pump) const {
    if (pump == nullptr || !pump->is_clean() || may_hold_much()) {
      return;
    }
    for (size_t index = 0; pump != nullptr && index < spares_.size(); ++index) {
      pump.reset(spares_[index].exchange(pump.release()));
    }
  }

 private:
  /// A pump keeps the scratch memory of its widest row, which must not stay out of the budget.
  bool may_hold_much() const {
    constexpr size_t kMostIdleBytes = size_t{32} << 20;
    return options_.budget != nullptr && options_.budget->used(Budget::Use::Work) > kMostIdleBytes;
  }

  std::vector<Pipeline> pipelines_;
  const TableSet& tables_;
  const Options& options_;
  mutable std::array<std::atomic<Pump*>, 64> spares_{};
};

}  // namespace tenon::runtime
