#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codegen/compiler.h"

namespace tenon::runtime {
struct TableSet;
}

namespace tenon::driver {

/// The machine code of one plan. It compiles only where the tables differ, in a fact that the code
/// assumes or in the order of probes, from those for which it compiled last.
class CodeCache {
 public:
  /// The query and the plan must outlive it. See Thresholds::quick_rows.
  CodeCache(const bound::Query& query, const plan::Plan& plan, size_t quick_rows);

  /// The code that builds each of `sides`. `tables` must hold the sides that they probe. One
  /// thread at a time may call this and `routes`.
  std::vector<std::shared_ptr<const runtime::SideCode>> sides(std::span<const size_t> sides,
                                                              const runtime::TableSet& tables);
  std::shared_ptr<const runtime::Routes> routes(const runtime::TableSet& tables);

  /// The sides that driving rows probe, in the order that suits `tables`.
  std::vector<size_t> probe_order(const runtime::TableSet& tables) const;
  std::string listing(codegen::Compiler::Listing form, const runtime::TableSet& tables) const;
  /// How often it has called the compiler.
  size_t compilations() const { return compilations_; }

 private:
  /// The sides that some code probes, in its order, with the facts that it assumes of each.
  using Assumptions = std::vector<std::pair<size_t, codegen::TableFacts>>;

  template <typename Code>
  struct Entry {
    Assumptions assumptions;
    std::shared_ptr<const Code> code;
  };

  Assumptions assumptions_of(std::span<const plan::Pipeline> pipelines,
                             const codegen::Facts& facts) const;
  codegen::Tiering tiering_for(const runtime::TableSet& tables) const;
  codegen::Facts facts_of(const runtime::TableSet& tables) const;
  std::vector<plan::Pipeline> ordered_routes(const runtime::TableSet& tables) const;
  plan::Pipeline ordered_driving_route(const runtime::TableSet& tables) const;

  const plan::Plan& plan_;
  size_t quick_rows_;
  codegen::Compiler compiler_;
  std::vector<Entry<runtime::SideCode>> sides_;
  Entry<runtime::Routes> routes_;
  std::atomic<size_t> compilations_ = 0;
};

}  // namespace tenon::driver
