#include "codegen/compiler.h"

#include "codegen/operators/build_kernels.h"
#include "codegen/operators/pipeline_writer.h"
#include "codegen/summary/operation_writer.h"
#include "planner/lookup.h"

namespace tenon::codegen {

Compiler::Compiler(const bound::Query& query, const plan::Plan& plan) : query_(query), plan_(plan) {
  for (size_t side = 0; side < plan.sides.size(); ++side) {
    layouts_.push_back(lay_out(query, plan, side));
  }
}

Compiler::~Compiler() = default;

void Compiler::write_side(Unit& unit, size_t side, const Facts& facts,
                          runtime::SideCode& code) const {
  code = layouts_[side].code;
  const plan::Pipeline& pipeline = plan::pipeline_of(plan_, side);
  const std::span<const plan::Step> steps = pipeline.steps;
  size_t first_guard = steps.size();
  while (first_guard > 0 && std::holds_alternative<plan::Filter>(steps[first_guard - 1])) {
    --first_guard;
  }

  const TupleScope scope(plan_, layouts_, pipeline);
  std::vector<bool> sides_read(layouts_.size());
  sides_read.resize(scope.count_slots(), true);
  for (const size_t probed : plan::sides_probed_by(plan_, pipeline)) {
    sides_read[probed] = true;
  }
  const PipelineWriter writer{unit, scope, facts, code.alias, query_.settings.max_fan_out};
  writer.write_steps(steps.first(first_guard), std::move(sides_read), code.pipeline);
  write_build_kernels(unit, scope, side, steps.subspan(first_guard), code);
}

std::vector<std::shared_ptr<const runtime::SideCode>> Compiler::compile_sides(
    std::span<const size_t> sides, const Facts& facts, Tiering tiering) const {
  Unit unit(query_);
  std::vector<runtime::SideCode> codes(sides.size());
  for (size_t index = 0; index < sides.size(); ++index) {
    write_side(unit, sides[index], facts, codes[index]);
  }
  const std::shared_ptr<const Code> machine_code = unit.link(tiering);

  std::vector<std::shared_ptr<const runtime::SideCode>> linked;
  for (runtime::SideCode& code : codes) {
    code.machine_code = machine_code;
    linked.push_back(std::make_shared<const runtime::SideCode>(std::move(code)));
  }
  return linked;
}

void Compiler::write_routes(Unit& unit, std::span<const plan::Pipeline> routes, const Facts& facts,
                            std::vector<runtime::RouteCode>& codes) const {
  codes.resize(routes.size());
  for (size_t index = 0; index < routes.size(); ++index) {
    const plan::Pipeline& route = routes[index];
    const TupleScope scope(plan_, layouts_, route);
    const PipelineWriter writer{unit, scope, facts, route.source.alias,
                                query_.settings.max_fan_out};
    writer.write_route(route, codes[index]);
  }
}

std::shared_ptr<const runtime::Routes> Compiler::compile_routes(
    std::span<const plan::Pipeline> routes, const Facts& facts, Tiering tiering) const {
  Unit unit(query_);
  runtime::Routes compiled;
  write_routes(unit, routes, facts, compiled.routes);
  compiled.machine_code = unit.link(tiering);
  return std::make_shared<const runtime::Routes>(std::move(compiled));
}

std::string Compiler::listing(Listing form, std::span<const plan::Pipeline> routes,
                              const Facts& facts) const {
  Unit unit(query_);
  std::vector<runtime::SideCode> sides(layouts_.size());
  for (size_t side = 0; side < sides.size(); ++side) {
    write_side(unit, side, facts, sides[side]);
  }
  std::vector<runtime::RouteCode> codes;
  write_routes(unit, routes, facts, codes);
  return form == Listing::Llvm ? llvm_text(unit.module()) : assembly_text(unit.module());
}

std::shared_ptr<const runtime::OperationCode> compile_operation(const bound::Query& query,
                                                                const plan::Stage& stage,
                                                                Tiering tiering) {
  Unit unit(query);
  auto code = std::make_shared<runtime::OperationCode>();
  write_operation(unit, stage, *code);
  code->machine_code = unit.link(tiering);
  return code;
}

std::string operation_listing(Compiler::Listing form, const bound::Query& query,
                              const plan::Stage& stage) {
  Unit unit(query);
  runtime::OperationCode code;
  write_operation(unit, stage, code);
  return form == Compiler::Listing::Llvm ? llvm_text(unit.module()) : assembly_text(unit.module());
}

}  // namespace tenon::codegen
