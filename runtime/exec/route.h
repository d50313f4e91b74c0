#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "runtime/exec/pump.h"

namespace tenon::runtime {

/// A route, and the Probers that are not in use. It takes no lock.
class Route {
 public:
  Route(RouteCode code, const TableSet& tables, const Options& options)
      : code_(std::move(code)), tables_(tables), options_(options) {}
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route() {
    for (std::atomic<Prober*>& spare : spares_) {
      delete spare.load();
    }
  }

  const RouteCode& code() const { return code_; }
  const Options& options() const { return options_; }

  std::unique_ptr<Prober> take_prober() const {
    for (std::atomic<Prober*>& spare : spares_) {
      Prober* prober =
          spare.load(std::memory_order_relaxed) == nullptr ? nullptr : spare.exchange(nullptr);
      if (prober != nullptr) {
        return std::unique_ptr<Prober>(prober);
      }
    }
    return std::make_unique<Prober>(code_, tables_, options_);
  }

  /// It must hold no output.
  void give_back(std::unique_ptr<Prober> prober) const {
    for (size_t index = 0; prober != nullptr && index < spares_.size(); ++index) {
      prober.reset(spares_[index].exchange(prober.release()));
    }
  }

 private:
  RouteCode code_;
  const TableSet& tables_;
  const Options& options_;
  mutable std::array<std::atomic<Prober*>, 64> spares_{};
};

/// Probe code and the tables that it was specialised for. Its last user frees it.
struct Program {
  std::shared_ptr<const void> machine_code;
  Options options;
  TableSet tables;
  std::optional<Route> main;
  /// Of a two-way join.
  std::optional<Route> from_right;
  std::optional<Route> unmatched;
};

}  // namespace tenon::runtime
