#include "codegen/operators/pipeline_writer.h"

#include <algorithm>

#include "binder/expr_facts.h"
#include "codegen/operators/probe_writer.h"
#include "codegen/operators/range_filter.h"
#include "codegen/operators/values.h"
#include "common/invariant.h"
#include "planner/lookup.h"

namespace tenon::codegen {
namespace {

using runtime::Call;
using runtime::OutputCode;
using runtime::StepCode;

constexpr size_t kMostFiltersApart = 4;

bool read_same_columns(const plan::Step& filter, const plan::Step& next) {
  ColumnMap reads;
  add_reads(std::get<plan::Filter>(filter).conjunct.expr, reads);
  const size_t known = reads.size();
  add_reads(std::get<plan::Filter>(next).conjunct.expr, reads);
  return reads.size() == known;
}

/// Filters that follow each other become one step. Where most rows are skipped, the first few
/// columns have a step each, so that a column is fetched only for the rows that are left.
std::vector<std::span<const plan::Step>> group_steps(const plan::Plan& plan,
                                                     std::span<const plan::Step> steps) {
  const size_t most_apart = plan.reads_as_given ? kMostFiltersApart : 0;
  std::vector<std::span<const plan::Step>> groups;
  for (size_t begin = 0, end = 1; begin < steps.size(); begin = end++) {
    const auto is_filter = [&](size_t index) {
      return std::holds_alternative<plan::Filter>(steps[index]);
    };
    while (is_filter(begin) && end < steps.size() && is_filter(end) &&
           (groups.size() >= most_apart || read_same_columns(steps[begin], steps[end]))) {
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

runtime::SourceCode source_code(const plan::Source& source) {
  switch (source.kind) {
    case plan::Source::Kind::Arriving:
      return {runtime::SourceCode::Kind::Arriving, source.side};
    case plan::Source::Kind::Expired:
      return {runtime::SourceCode::Kind::Expired, source.side};
    default:
      invariant(source.kind == plan::Source::Kind::Driving, "a route has a source of events");
      return {};
  }
}

bool may_miss(const plan::Plan& plan, size_t side) {
  return std::ranges::any_of(plan.joins, [&](const plan::Join& join) {
    return join.side == side && join.kind == plan::JoinKind::Left;
  });
}

/// A kernel has to narrow it.
bool is_given_decimal(const TupleScope& scope, const Expr& column) {
  const auto [side, index] = scope.place_of(column.column);
  return !side && column.type.id == TypeId::Decimal && plan::is_as_given(scope.source, index);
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
  std::vector<std::span<const plan::Step>> groups = group_steps(scope.plan, steps);
  const auto first_probe = std::ranges::find_if(groups, [&](std::span<const plan::Step> group) {
    return side_added_by(group.front()).has_value();
  });
  const size_t sieve = first_probe - groups.begin();
  std::vector<StepCode::Sifted> sifted = sifted_among({first_probe, groups.end()});
  // Kernels are bound to their places, so no step may move once it is written.
  code.steps.resize(groups.size() + (sifted.empty() ? 0 : 1));
  if (!sifted.empty()) {
    groups.emplace(first_probe);
    code.steps[sieve] = {.kind = StepCode::Kind::Sieve, .sifted = std::move(sifted)};
  }
  for (size_t index = 0; index < groups.size(); ++index) {
    if (!groups[index].empty()) {
      write_step(groups[index], code.limits, code.steps[index]);
    }
  }
  carry_sides(groups, std::move(sides_read), code);
}

/// The first probes, for as long as each only asks a thinned direct index for a driving column.
std::vector<StepCode::Sifted> PipelineWriter::sifted_among(Groups groups) const {
  std::vector<StepCode::Sifted> sifted;
  for (const std::span<const plan::Step> group : groups) {
    const auto* probe = std::get_if<plan::Probe>(&group.front());
    if (probe == nullptr) {
      break;
    }
    const plan::Join& join = scope.plan.joins[probe->join];
    const bool drops_misses =
        join.kind == plan::JoinKind::Inner || join.kind == plan::JoinKind::Semi;
    if (!facts[join.side].has_key_bits || !drops_misses || !join.residuals.empty() ||
        join.diagnosed) {
      break;
    }
    const Expr& key = *join.keys[0].probe;
    const std::optional<size_t> column = scope.driving_column(key);
    if (!column || !runtime::is_signed_word(key.type)) {
      break;
    }
    sifted.push_back({join.side, *column, static_cast<uint32_t>(size_of(key.type.storage()))});
  }
  return sifted;
}

void PipelineWriter::write_step(std::span<const plan::Step> group, size_t& limits,
                                StepCode& code) const {
  const plan::Step& step = group.front();
  if (const auto* probe = std::get_if<plan::Probe>(&step)) {
    code.kind = StepCode::Kind::Probe;
    write_probe(scope.plan.joins[probe->join], code.probe);
  } else if (const auto* limit = std::get_if<plan::Limit>(&step)) {
    set_limit(*limit, limits++, code);
  } else if (const auto* await = std::get_if<plan::Await>(&step)) {
    write_await(*await, code);
  } else if (const auto* unnest = std::get_if<plan::Unnest>(&step)) {
    write_unnest(*unnest, code);
  } else {
    write_filter(group, code);
  }
}

std::optional<size_t> PipelineWriter::side_added_by(const plan::Step& step) const {
  if (const auto* unnest = std::get_if<plan::Unnest>(&step)) {
    return scope.place_of(unnest->columns[0]->column).side;
  }
  const auto* probe = std::get_if<plan::Probe>(&step);
  return probe == nullptr ? std::nullopt : std::optional(scope.plan.joins[probe->join].side);
}

void PipelineWriter::forget_side_added_by(const plan::Step& step, std::vector<bool>& sides) const {
  if (const std::optional<size_t> side = side_added_by(step)) {
    sides[*side] = false;
  }
}

/// From the end back: a step carries a side's rows only while a later step reads them.
void PipelineWriter::carry_sides(Groups groups, std::vector<bool> sides_read,
                                 runtime::PipelineCode& code) const {
  for (size_t index = groups.size(); index-- > 0;) {
    std::vector<bool> kept = sides_read;
    if (!groups[index].empty()) {
      forget_side_added_by(groups[index].front(), kept);
    }
    code.steps[index].carried = {0};
    for (size_t side = 0; side < sides_read.size(); ++side) {
      if (kept[side]) {
        code.steps[index].carried.push_back(side + 1);
      }
    }
    for (const plan::Step& step : groups[index]) {
      plan::for_each_expr(scope.plan, step,
                          [&](const ExprPtr& expr) { scope.add_sides_read(*expr, sides_read); });
    }
    if (!groups[index].empty()) {
      forget_side_added_by(groups[index].front(), sides_read);
    }
  }
}

void PipelineWriter::write_filter(std::span<const plan::Step> filters, StepCode& code) const {
  KernelWriter kernel(unit.module(), unit.declare("filter", alias, code.kernel), scope);
  if (scope.plan.reads_as_given && write_range_filter(kernel, filters)) {
    return;
  }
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

void PipelineWriter::write_unnest(const plan::Unnest& unnest, StepCode& code) const {
  code.kind = StepCode::Kind::Unnest;
  code.unnest = {.keeps_empty = unnest.keeps_empty,
                 .number = *side_added_by(unnest) - scope.layouts.size()};
  std::vector<const Expr*> lists;
  for (const ExprPtr& list : unnest.lists) {
    lists.push_back(list.get());
    code.unnest.lists.push_back(list->type);
  }
  write_projection("lists", lists, code.kernel);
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

void PipelineWriter::write_probe(plan::Join join, runtime::ProbeCode& code) const {
  // An index of networks gives only rows that match.
  if (join.network && facts[join.side].access.spread != runtime::Spread::Unique) {
    std::erase_if(join.residuals, [&](const plan::Conjunct& each) {
      return each.expr == join.network->source.expr;
    });
  }
  code.is_scalar_subquery = join.pick == bound::Pick::Only;
  const bool is_written = join.pick == bound::Pick::All && !join.is_implied;
  code.max_fan_out = code.is_scalar_subquery ? 1 : is_written ? max_fan_out : std::nullopt;
  const ProbeShape shape{join, facts[join.side].access, code.max_fan_out,
                         facts[join.side].outgrows_cache, scope.plan.sides[join.side].is_on_disk};
  code.side = join.side;
  code.alias = scope.plan.sides[join.side].alias;
  code.kind = runtime_kind(join.kind);
  code.marks_stored_row = join.marks == plan::Join::Marks::StoredRow;
  code.marks_source_row = join.marks == plan::Join::Marks::SourceRow;
  for (const plan::Comparison& key : join.keys) {
    code.keys.push_back({to_sql(*key.probe), key.probe->type});
  }
  {
    KernelWriter kernel(unit.module(), unit.declare("find", code.alias, code.find), scope);
    write_find(kernel, shape);
  }
  if (needs_emit(join, shape.access)) {
    KernelWriter kernel(unit.module(), unit.declare("emit", code.alias, code.emit), scope);
    write_emit(kernel, shape);
  }
  if (join.diagnosed && scope.plan.diagnoses_misses) {
    write_diagnosis(join, code.diagnosis.emplace());
  }
}

void PipelineWriter::write_diagnosis(const plan::Join& join,
                                     runtime::ProbeCode::Diagnosis& code) const {
  for (const plan::Conjunct& residual : join.residuals) {
    code.residuals.push_back({to_sql(*residual.expr), residual.stands_for_filter});
  }
  if (join.range || join.network) {
    code.range = to_sql(*(join.range ? join.range->low : *join.network).source.expr);
  }
  if (join.range && join.range->high.source.expr != join.range->low.source.expr) {
    code.range += " AND " + to_sql(*join.range->high.source.expr);
  }
  if (!join.shadow) {
    return;
  }
  const SideLayout& shadow = scope.layouts[*join.shadow];
  code.shadow = *join.shadow;
  code.filter_index = shadow.code.layout.fields[shadow.field_of_stored.begin()->second];
  code.shadow_stride = shadow.code.layout.stride;
  code.filters = join.filter_texts;
  const plan::Join lookup{.side = *join.shadow, .kind = plan::JoinKind::Semi, .keys = join.keys};
  KernelWriter kernel(unit.module(),
                      unit.declare("find_filtered", shadow.code.alias, code.find_filtered), scope);
  write_find(kernel, {lookup, facts[lookup.side].access});
}

void PipelineWriter::write_route(const plan::Pipeline& route, runtime::RouteCode& code) const {
  code.source = source_code(route.source);
  std::vector<bool> sides_read(scope.count_slots());
  std::vector<const Expr*> computed;
  for (const bound::Output& output : std::get<plan::OutputSink>(route.sink).columns) {
    const Expr& value = scope.resolve(*output.value);
    scope.add_sides_read(value, sides_read);
    OutputCode& column = code.outputs.emplace_back(OutputCode::From::Computed, value.type.storage(),
                                                   computed.size());
    if (value.kind != ExprKind::Column || is_given_decimal(scope, value) ||
        scope.is_item(scope.place_of(value.column))) {
      computed.push_back(&value);
      continue;
    }
    const auto [side, index] = scope.place_of(value.column);
    column.from = side ? OutputCode::From::Table : OutputCode::From::Driving;
    column.index = index;
    column.side = side.value_or(0);
    column.is_varchar = value.type.id == TypeId::Varchar;
    column.may_miss = side && may_miss(scope.plan, *side);
  }
  code.pipeline.columns = plan::wanted_columns(route.source);
  write_steps(route.steps, std::move(sides_read), code.pipeline);

  code.computed = computed.size();
  if (!computed.empty()) {
    write_projection("project", computed, code.project);
  }
}

void PipelineWriter::write_projection(std::string_view job,
                                      const std::vector<const Expr*>& computed,
                                      runtime::Kernel& code) const {
  KernelWriter kernel(unit.module(), unit.declare(job, alias, code), scope);
  std::vector<bool> sides_read(scope.count_slots());
  for (const Expr* value : computed) {
    scope.add_sides_read(*value, sides_read);
  }
  // A direct index never touched its rows, and the loop below is too long to overlap their misses.
  for (size_t side = 0; side < scope.layouts.size(); ++side) {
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
