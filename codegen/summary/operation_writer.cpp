#include "codegen/summary/operation_writer.h"

#include <numeric>

#include "binder/call_site.h"
#include "codegen/summary/fold_writer.h"
#include "planner/lookup.h"

namespace tenon::codegen {
namespace {

using plan::AggregateUse;

const Aggregate& aggregate_of(const AggregateUse& use) {
  return *use.call.call->function->aggregate;
}

bool is_sorted_first(const AggregateUse& use) {
  return !use.order.empty() || aggregate_of(use).collects;
}
bool is_deferred(const AggregateUse& use) {
  return use.call.distinct || is_sorted_first(use);
}

bool take_same_rows(const AggregateUse& left, const AggregateUse& right) {
  const auto same = [](const SortColumn& one, const SortColumn& other) {
    return one.column == other.column && one.direction == other.direction;
  };
  return left.arguments == right.arguments && left.filter == right.filter &&
         left.call.distinct == right.call.distinct &&
         is_sorted_first(left) == is_sorted_first(right) &&
         std::ranges::equal(left.order, right.order, same);
}

/// As `sum` and `avg` of one value do, or `median` and `mode`.
bool share_state(const AggregateUse& left, const AggregateUse& right) {
  const Aggregate& one = aggregate_of(left);
  const Aggregate& other = aggregate_of(right);
  // A separator is part of the state that it joins.
  const bool has_own_text = one.collects && one.heeds_order && left.call.call->type.is_bytes();
  return take_same_rows(left, right) && one.fold == other.fold && one.add == other.add &&
         one.takes_null == other.takes_null && !has_own_text;
}

runtime::ResultCode result_code(const AggregateUse& use, size_t offset) {
  const Expr& call = *use.call.call;
  return {offset, call.type,
          [site = site_of(call), finish = aggregate_of(use).finish](const char* state) {
            return finish(site, state);
          }};
}

std::vector<size_t> all_of(const Schema& columns) {
  std::vector<size_t> places(columns.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

class OperationWriter {
 public:
  OperationWriter(Unit& unit, const plan::Stage& stage, runtime::OperationCode& code)
      : unit_(unit), passed_(stage.passed), code_(code) {
    for (const auto& [name, value] : plan::outputs_of(stage.plan)) {
      inputs_.push_back({name, value->type});
    }
  }

  void operator()(const plan::Passing& /*passing*/) {}

  void operator()(const plan::Sorting& sorting) {
    code_.operation = runtime::SortCode{inputs_, passed_, sorting.order, sorting.most};
  }

  void operator()(const plan::Grouping& grouping) {
    auto& code = code_.operation.emplace<runtime::GroupCode>();
    lay_out_keys(inputs_, passed_, code);
    std::vector<State> states;
    for (const AggregateUse& use : grouping.aggregates) {
      auto state = std::ranges::find_if(
          states, [&](const State& each) { return share_state(*each.use, use); });
      if (state == states.end()) {
        state = states.insert(
            state,
            {&use, std::exchange(code.stride, code.stride + aggregate_of(use).state_bytes())});
      }
      code.results.push_back(result_code(use, state->offset));
    }
    write_keys(code);
    const auto deferred = std::ranges::stable_partition(
        states, [](const State& each) { return !is_deferred(*each.use); });
    write_direct({states.begin(), deferred.begin()}, code);
    for (std::span<State> rest = deferred; !rest.empty();) {
      const AggregateUse& first = *rest.front().use;
      const auto others = std::ranges::stable_partition(
          rest, [&](const State& each) { return take_same_rows(*each.use, first); });
      write_deferred({rest.begin(), others.begin()}, code.stride, code.deferred.emplace_back());
      rest = others;
    }
  }

  void operator()(const plan::Windowing& windowing) {
    auto& code = code_.operation.emplace<runtime::WindowCode>(
        runtime::SortCode{inputs_, all_of(inputs_)}, windowing.partition.size(), passed_);
    std::ranges::transform(windowing.partition, std::back_inserter(code.sort.order),
                           [](size_t column) { return SortColumn{column}; });
    std::ranges::copy(windowing.order, std::back_inserter(code.sort.order));
    for (const plan::WindowUse& use : windowing.calls) {
      const bound::WindowCall& call = use.call;
      runtime::WindowCallCode& own =
          code.calls.emplace_back(call.function, call.result->type.storage(), use.arguments,
                                  call.ignore_nulls, call.frame, use.start, use.end);
      if (call.function == WindowFunction::Aggregate) {
        write_framed(use.aggregate, own);
      }
    }
  }

 private:
  struct State {
    const AggregateUse* use;
    size_t offset;
  };

  FoldWriter kernel(std::string_view job, runtime::FoldKernel& target) {
    return {unit_.module(), unit_.declare(job, "rows", target)};
  }

  void write_fold(std::span<const FoldedState> states, size_t stride, runtime::FoldKernel& target) {
    FoldWriter writer = kernel("fold", target);
    write_folds(writer, states, stride);
  }

  static void lay_out_keys(const Schema& inputs, const std::vector<size_t>& keys,
                           runtime::GroupCode& code) {
    std::vector<Type> types;
    std::ranges::transform(keys, std::back_inserter(types),
                           [&](size_t column) { return inputs[column].type; });
    code.inputs = inputs;
    code.keys = {keys, runtime::RowLayout(types, {})};
    // States are aligned to 8 bytes.
    code.stride = (code.keys.layout.flags + code.keys.layout.flag_bytes + 7) / 8 * 8;
  }

  void write_keys(runtime::GroupCode& code) {
    if (code.keys.columns.empty()) {
      return;
    }
    {
      FoldWriter writer = kernel("hash", code.keys.hash);
      write_key_hashes(writer, code.keys);
    }
    FoldWriter writer = kernel("find_group", code.keys.find);
    write_group_search(writer, code.keys, code.stride);
  }

  void write_direct(std::span<const State> states, runtime::GroupCode& code) {
    std::vector<FoldedState> folded;
    for (const auto& [use, offset] : states) {
      const Aggregate& aggregate = aggregate_of(*use);
      folded.push_back({use->call.call.get(), use->arguments, use->filter, offset});
      code.states.push_back(
          {offset, aggregate.state_bytes(), aggregate.held_offsets(site_of(*use->call.call))});
    }
    if (!folded.empty()) {
      write_fold(folded, code.stride, code.fold);
    }
  }

  /// All `states` take the same rows.
  void write_deferred(std::span<const State> states, size_t stride, runtime::DeferredCode& code) {
    const AggregateUse& first = *states.front().use;
    Schema columns = {{"group", TypeId::UInteger}};
    const auto add = [&](size_t column) {
      code.columns.push_back(column);
      columns.push_back(inputs_[column]);
      return columns.size() - 1;
    };
    code.filter = first.filter;
    std::vector<size_t> arguments;
    std::ranges::transform(first.arguments, std::back_inserter(arguments), add);
    const std::vector<size_t> passed = all_of(columns);
    std::vector<SortColumn> order = {{0}};
    for (const auto& [column, direction] : first.order) {
      order.push_back({add(column), direction});
    }

    if (first.call.distinct) {
      code.distinct = std::make_shared<runtime::GroupCode>();
      lay_out_keys(columns, all_of(columns), *code.distinct);
      write_keys(*code.distinct);
    }
    if (is_sorted_first(first)) {
      code.sort = {columns, passed, order};
    }
    std::vector<FoldedState> folded;
    for (const auto& [use, offset] : states) {
      folded.push_back({use->call.call.get(), arguments, std::nullopt, offset});
    }
    write_fold(folded, stride, code.fold);
  }

  void write_framed(const AggregateUse& use, runtime::WindowCallCode& code) {
    code.arguments = use.arguments;
    code.filter = use.filter;
    code.distinct = use.call.distinct;
    code.stride = aggregate_of(use).state_bytes();
    code.result = result_code(use, 0);
    write_fold(std::array{FoldedState{use.call.call.get(), use.arguments}}, code.stride, code.fold);
    if (aggregate_of(use).can_merge() && !code.distinct && code.frame.start != FrameEdge::First) {
      FoldWriter writer = kernel("merge", code.merge);
      write_merge(writer, *use.call.call, code.stride);
    }
  }

  Unit& unit_;
  const std::vector<size_t>& passed_;
  runtime::OperationCode& code_;
  Schema inputs_;
};

}  // namespace

void write_operation(Unit& unit, const plan::Stage& stage, runtime::OperationCode& code) {
  OperationWriter writer(unit, stage, code);
  std::visit(writer, stage.operation);
}

}  // namespace tenon::codegen
