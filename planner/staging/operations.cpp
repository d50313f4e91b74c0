// Gives the operation of a stage its inputs, and leaves out what no later stage reads.

#include <algorithm>

#include "functions/function.h"
#include "planner/staging/drafts.h"

namespace tenon::plan {
namespace {

class StageMaker {
 public:
  StageMaker(const Draft& draft, const std::vector<bool>& wanted)
      : draft_(draft), wanted_(wanted), stage_{.select = draft.select, .relation = draft.relation} {
    stage_.select.outputs.clear();
  }

  Stage make() {
    const std::vector<bound::Output>& outputs = draft_.select.outputs;
    for (size_t place = 0; place < outputs.size(); ++place) {
      if (wanted_[place] || draft_.aggregates) {
        stage_.passed.push_back(input(outputs[place].value));
        stage_.places.push_back(place);
      }
    }
    if (draft_.aggregates) {
      stage_.operation = Grouping{wanted_among<AggregateUse>(*draft_.aggregates)};
    } else if (!draft_.order.empty()) {
      stage_.operation = Sorting{inputs(draft_.order), draft_.most};
    } else if (std::vector<WindowUse> calls = wanted_among<WindowUse>(draft_.windows);
               !calls.empty()) {
      stage_.operation = Windowing{inputs(draft_.windows[0].partition),
                                   inputs(draft_.windows[0].order), std::move(calls)};
    }
    return std::move(stage_);
  }

 private:
  size_t input(const ExprPtr& value) {
    std::vector<bound::Output>& inputs = stage_.select.outputs;
    const auto same = std::ranges::find_if(
        inputs, [&](const bound::Output& each) { return same_expr(*each.value, *value); });
    if (same != inputs.end()) {
      return same - inputs.begin();
    }
    inputs.push_back({to_sql(*value), value});
    return inputs.size() - 1;
  }

  std::optional<size_t> input_if_any(const ExprPtr& value) {
    return value ? std::optional(input(value)) : std::nullopt;
  }

  std::vector<size_t> inputs(std::span<const ExprPtr> values) {
    std::vector<size_t> places;
    std::ranges::transform(values, std::back_inserter(places),
                           [this](const ExprPtr& value) { return input(value); });
    return places;
  }

  std::vector<SortColumn> inputs(std::span<const bound::OrderKey> order) {
    std::vector<SortColumn> columns;
    for (const auto& [value, direction] : order) {
      columns.push_back({input(value), direction});
    }
    return columns;
  }

  AggregateUse use_of(const bound::AggregateCall& call) {
    const Aggregate& aggregate = *call.call->function->aggregate;
    // The order of its rows changes a sum of doubles, if only in its rounding.
    const bool needs_order = aggregate.heeds_order || call.call->type.is_floating();
    return {call, inputs(std::span(call.call->args).first(aggregate.row_arguments)),
            input_if_any(call.filter),
            needs_order ? inputs(call.order) : std::vector<SortColumn>()};
  }

  WindowUse use_of(const bound::WindowCall& call) {
    return {call, call.aggregate.call ? use_of(call.aggregate) : AggregateUse(),
            inputs(call.arguments), input_if_any(call.start), input_if_any(call.end)};
  }

  template <typename Use, typename Call>
  std::vector<Use> wanted_among(const std::vector<Call>& calls) {
    std::vector<Use> uses;
    for (size_t index = 0; index < calls.size(); ++index) {
      if (const size_t place = draft_.select.outputs.size() + index; wanted_[place]) {
        uses.push_back(use_of(calls[index]));
        stage_.places.push_back(place);
      }
    }
    return uses;
  }

  const Draft& draft_;
  const std::vector<bool>& wanted_;
  Stage stage_;
};

}  // namespace

Stage finish_draft(const Draft& draft, const std::vector<bool>& wanted) {
  return StageMaker(draft, wanted).make();
}

}  // namespace tenon::plan
