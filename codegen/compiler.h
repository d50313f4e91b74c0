#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codegen/jit/tiering.h"
#include "codegen/operators/table_facts.h"
#include "planner/stages.h"
#include "runtime/abi/code.h"
#include "runtime/abi/summary_code.h"

namespace tenon::codegen {

struct SideLayout;
class Unit;

/// Turns a plan into kernels. Code that probes a side is specialised for the layout that its rows
/// gave it, so sides are compiled and loaded first, and those that a side probes before that side.
class Compiler {
 public:
  /// The query and the plan must outlive it.
  Compiler(const bound::Query& query, const plan::Plan& plan);
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  ~Compiler();

  std::vector<std::shared_ptr<const runtime::SideCode>> compile_sides(std::span<const size_t> sides,
                                                                      const Facts& facts,
                                                                      Tiering tiering) const;
  /// `routes` are those of the plan, with their steps in the final order.
  std::shared_ptr<const runtime::Routes> compile_routes(std::span<const plan::Pipeline> routes,
                                                        const Facts& facts, Tiering tiering) const;

  enum class Listing { Llvm, Assembly };
  /// All the code that those two give.
  std::string listing(Listing form, std::span<const plan::Pipeline> routes,
                      const Facts& facts) const;

 private:
  void write_side(Unit& unit, size_t side, const Facts& facts, runtime::SideCode& code) const;
  void write_routes(Unit& unit, std::span<const plan::Pipeline> routes, const Facts& facts,
                    std::vector<runtime::RouteCode>& codes) const;

  const bound::Query& query_;
  const plan::Plan& plan_;
  std::vector<SideLayout> layouts_;
};

/// The code of what a stage does with the output of its plan.
std::shared_ptr<const runtime::OperationCode> compile_operation(const bound::Query& query,
                                                                const plan::Stage& stage,
                                                                Tiering tiering);
std::string operation_listing(Compiler::Listing form, const bound::Query& query,
                              const plan::Stage& stage);

}  // namespace tenon::codegen
