#include "codegen/operators/pipeline_writer.h"

#include <algorithm>

#include "binder/expr_facts.h"
#include "codegen/operators/probe_writer.h"
#include "codegen/operators/values.h"
#include "planner/lowering/lowering.h"

namespace tenon::codegen {
namespace {

using runtime::Call;
using runtime::OutputCode;
using runtime::StepCode;

/// Filters that follow each other become one step.
std::vector<std::span<const plan::Step>> group_steps(std::span<const plan::Step> steps) {
  std::vector<std::span<const plan::Step>> groups;
  for (size_t begin = 0, end = 1; begin < steps.size(); begin = end++) {
    const auto is_filter = [&](size_t index) {
      return std::holds_alternative<plan::Filter>(steps[index]);
    };
    while (is_filter(begin) && end < steps.size() && is_filter(end)) {
      ++end;
    }
    groups.push_back(steps.subspan(begin, end - begin));
  }
  return groups;
}

runtime::JoinKind runtime_kind(plan::JoinKind kind) {
  static_assert(
      std::to_underlying(plan::JoinKind::Left) == std::to_underlying(runtime::JoinKind::Left) &&
      std::to_underlying(plan::JoinKind::Anti) == std::to_underlying(runtime::JoinKind::Anti));
  return static_cast<runtime::JoinKind>(kind);
}

void set_limit(const plan::Limit& limit, size_t index, StepCode& code) {
  code.kind = StepCode::Kind::Limit;
  code.first = limit.offset;
  code.last = limit.offset + std::min(limit.count.value_or(UINT64_MAX), UINT64_MAX - limit.offset);
  code.limit_index = index;
}

}  // namespace

void PipelineWriter::write_steps(std::span<const plan::Step> steps, std::vector<bool> sides_read,
                                 runtime::PipelineCode& code) const {
  const std::vector<std::span<const plan::Step>> groups = group_steps(steps);
  code.steps.resize(groups.size());
  for (size_t index = 0; index < groups.size(); ++index) {
    const plan::Step& step = groups[index].front();
    if (const auto* probe = std::get_if<plan::Probe>(&step)) {
      code.steps[index].kind = StepCode::Kind::Probe;
      write_probe(probe->side, code.steps[index].probe);
    } else if (const auto* limit = std::get_if<plan::Limit>(&step)) {
      set_limit(*limit, code.limits++, code.steps[index]);
    } else if (const auto* await = std::get_if<plan::Await>(&step)) {
      write_await(*await, code.steps[index]);
    } else {
      write_filter(groups[index], code.steps[index]);
    }
  }

  // From the end back: a step carries a side's rows only while a later step reads them.
  for (size_t index = groups.size(); index-- > 0;) {
    const auto* probe = std::get_if<plan::Probe>(&groups[index].front());
    code.steps[index].carried = {0};
    for (size_t side = 0; side < sides_read.size(); ++side) {
      if (sides_read[side] && (probe == nullptr || probe->side != side)) {
        code.steps[index].carried.push_back(side + 1);
      }
    }
    for (const plan::Step& step : groups[index]) {
      plan::for_each_expr(scope.plan, step,
                          [&](const ExprPtr& expr) { scope.add_sides_read(*expr, sides_read); });
    }
    if (probe != nullptr) {
      sides_read[probe->side] = false;
    }
  }
}

void PipelineWriter::write_filter(std::span<const plan::Step> filters, StepCode& code) const {
  KernelWriter kernel(unit.module(), unit.declare("filter", alias, code.kernel), scope);
  Builder& builder = kernel.builder();
  const Var produced = builder.variable(builder.i64(0));
  kernel.for_each_tuple([&](Val tuple) {
    Label next = builder.label("next_tuple");
    Val passes = builder.boolean(true);
    for (const plan::Step& step : filters) {
      const plan::Conjunct& conjunct = std::get<plan::Filter>(step).conjunct;
      if (!is_cheap(*conjunct.expr)) {
        builder.jump_if(!std::exchange(passes, builder.boolean(true)), next);
      }
      if (conjunct.clause == plan::Clause::Select) {
        kernel.evaluate(*conjunct.expr);
      } else {
        passes = passes & kernel.holds(*conjunct.expr);
      }
    }
    builder.store_at(kernel.argument(Kind::Ptr, offsetof(Call, parents)), produced.get(),
                     tuple.resize(Kind::I32));
    produced.set(produced.get() + passes.resize(Kind::I64));
    builder.place(next);
  });
  kernel.set_result(offsetof(Call, produced), produced.get().resize(Kind::I32));
  kernel.finish();
}

void PipelineWriter::write_await(const plan::Await& await, StepCode& code) const {
  code.kind = StepCode::Kind::Await;
  code.probe.side = await.side;
  KernelWriter kernel(
      unit.module(), unit.declare("await", scope.plan.sides[await.side].alias, code.kernel), scope);
  kernel.for_each_tuple([&](Val /*tuple*/) {
    const SqlValue time = kernel.evaluate(*await.time);
    const Val waits =
        kernel.table_member(await.side, Kind::Bool, offsetof(runtime::TableView, waits));
    const Val from =
        kernel.table_member(await.side, Kind::I64, offsetof(runtime::TableView, wait_from));
    kernel.builder().when(
        waits & time.valid & !signed_less(time.data, from),
        [&] { kernel.stop(runtime::Status::Wait); }, Odds::Unlikely);
  });
  kernel.finish();
}

void PipelineWriter::write_probe(size_t index, runtime::ProbeCode& code) const {
  const plan::Side& side = scope.plan.sides[index];
  const bool is_two_way = side.feed == plan::Feed::TwoWay;

  const ProbeShape shape{index, facts[index].access, diagnoses && !is_two_way, max_fan_out};
  code.side = index;
  code.alias = side.alias;
  code.kind = is_two_way ? runtime::JoinKind::Inner : runtime_kind(side.kind);
  code.max_fan_out = shape.max_fan_out;
  if (is_two_way && scope.plan.two_way->unmatched) {
    code.marks_stored_row = index == scope.plan.two_way->left_side;
    code.marks_source_row = !code.marks_stored_row;
  }
  for (const plan::Comparison& key : side.keys) {
    code.keys.push_back({to_sql(*key.probe), key.probe->type});
  }
  {
    KernelWriter kernel(unit.module(), unit.declare("find", side.alias, code.find), scope);
    write_find(kernel, shape);
  }
  if (needs_emit(side, shape.access)) {
    KernelWriter kernel(unit.module(), unit.declare("emit", side.alias, code.emit), scope);
    write_emit(kernel, shape);
  }
  if (shape.diagnoses) {
    write_diagnosis(side, code.diagnosis.emplace());
  }
}

void PipelineWriter::write_diagnosis(const plan::Side& side,
                                     runtime::ProbeCode::Diagnosis& code) const {
  for (const plan::Conjunct& residual : side.residuals) {
    code.residuals.push_back({to_sql(*residual.expr), residual.stands_for_filter});
  }
  if (side.range) {
    code.range =
        to_sql(*side.range->low.source.expr) + " AND " + to_sql(*side.range->high.source.expr);
  }
  if (!side.shadow) {
    return;
  }
  const SideLayout& shadow = scope.layouts[*side.shadow];
  code.shadow = *side.shadow;
  code.filter_index = shadow.code.layout.fields[shadow.field_of_stored.begin()->second];
  code.shadow_stride = shadow.code.layout.stride;
  code.filters = side.filter_texts;
  KernelWriter kernel(unit.module(), unit.declare("find_filtered", side.alias, code.find_filtered),
                      scope);
  write_find(kernel, {*side.shadow, facts[*side.shadow].access});
}

void PipelineWriter::write_route(const plan::Route& route, runtime::RouteCode& code) const {
  std::vector<bool> sides_read(scope.layouts.size());
  std::vector<const Expr*> computed;
  for (const bound::Output& output : route.outputs) {
    const Expr& value = scope.resolve(*output.value);
    scope.add_sides_read(value, sides_read);
    OutputCode& column = code.outputs.emplace_back(OutputCode::From::Computed, value.type.storage(),
                                                   computed.size());
    if (value.kind != ExprKind::Column) {
      computed.push_back(&value);
      continue;
    }
    const auto [side, index] = scope.place_of(value.column);
    column.from = side ? OutputCode::From::Table : OutputCode::From::Driving;
    column.index = index;
    column.side = side.value_or(0);
    column.may_miss = side && scope.plan.sides[*side].kind == plan::JoinKind::Left;
  }
  for (size_t column = 0; column < route.pipeline.wanted.size(); ++column) {
    if (route.pipeline.wanted[column]) {
      code.pipeline.columns.push_back(column);
    }
  }
  write_steps(route.pipeline.steps, std::move(sides_read), code.pipeline);

  code.computed = computed.size();
  if (!computed.empty()) {
    write_projection(computed, code.project);
  }
}

void PipelineWriter::write_projection(const std::vector<const Expr*>& computed,
                                      runtime::Kernel& code) const {
  KernelWriter kernel(unit.module(), unit.declare("project", alias, code), scope);
  std::vector<bool> sides_read(scope.layouts.size());
  for (const Expr* value : computed) {
    scope.add_sides_read(*value, sides_read);
  }
  // A direct index never touched its rows, and the loop below is too long to overlap their misses.
  for (size_t side = 0; side < sides_read.size(); ++side) {
    if (sides_read[side] && facts[side].access.finder == runtime::Finder::Direct &&
        facts[side].outgrows_cache) {
      kernel.touch_rows(side);
    }
  }
  kernel.for_each_tuple([&](Val tuple) {
    for (size_t index = 0; index < computed.size(); ++index) {
      store_element(computed[index]->type, kernel.value_array(index), tuple,
                    kernel.evaluate(*computed[index]));
    }
  });
  kernel.finish();
}

}  // namespace tenon::codegen
