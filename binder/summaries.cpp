#include "binder/summaries.h"

#include <algorithm>

#include "binder/nested_typing.h"
#include "binder/typing.h"

namespace tenon::bound {
namespace {

std::vector<ExprPtr> values_of(const Select& select) {
  std::vector<ExprPtr> values;
  std::ranges::transform(select.outputs, std::back_inserter(values), &Output::value);
  return values;
}

bool reads_only_keys(const ExprPtr& expr, std::span<const Group::Key> keys) {
  return std::ranges::all_of(reads_of(expr), [&](const auto& read) {
    return std::ranges::any_of(
        keys, [&](const Group::Key& key) { return key.result->column == read.first; });
  });
}

bool tests_containment(const Expr& condition) {
  if (condition.kind == ExprKind::And) {
    return std::ranges::any_of(condition.args,
                               [](const ExprPtr& term) { return tests_containment(*term); });
  }
  return as_containment(condition).has_value();
}

/// Sorts the rows, and then keeps the first of each group. Groups come as they first appear.
Select first_of_each(Select select, std::span<const ExprPtr> on, NewColumns columns) {
  for (Output& output : select.outputs) {
    output.value = as_stored(output.value);
  }
  const std::vector<Output> outputs = select.outputs;
  std::ranges::copy(as_outputs(on), std::back_inserter(select.outputs));
  const std::vector<ExprPtr> before = values_of(select);
  const Select sorted = wrapped(std::move(select), columns);
  const auto first_like = [&](const ExprPtr& value) {
    const auto place =
        std::ranges::find_if(before, [&](const ExprPtr& each) { return same_expr(*each, *value); });
    return make_result(sorted.outputs[place - before.begin()].value);
  };

  Group group{sorted.from};
  for (const ExprPtr& key : on) {
    add_key(group.keys, first_like(key), columns);
  }
  Select result;
  for (const auto& [name, value] : outputs) {
    ExprPtr column = value->kind == ExprKind::Constant ? value : first_like(value);
    if (!reads_only_keys(column, group.keys)) {
      const AggregateCall first{make_aggregate("first", {column}, value->span)};
      column =
          group.aggregates.emplace_back(columns.add(column->type, to_sql(first)), first).result;
    }
    result.outputs.push_back({name, presented(std::move(column))});
  }
  result.from = make_from(std::move(group), sorted.from->span);
  return result;
}

}  // namespace

ExprPtr add_key(std::vector<Group::Key>& keys, const ExprPtr& value, NewColumns columns) {
  const auto same = std::ranges::find_if(
      keys, [&](const Group::Key& key) { return same_expr(*key.value, *value); });
  if (same != keys.end()) {
    return same->result;
  }
  return keys.emplace_back(value->kind == ExprKind::Column ? value : columns.add_for(value), value)
      .result;
}

FromPtr make_group(Group group, Span span, NewColumns columns) {
  const std::vector<ColumnId> offered = offered_ids(*group.input);
  for (auto& [result, value] : group.keys) {
    if (result == value && !std::ranges::contains(offered, value->column)) {
      result = columns.add_for(value);
    }
  }
  return make_from(std::move(group), span);
}

ExprPtr over_keys(const ExprPtr& expr, std::span<const Group::Key> keys) {
  if (expr->args.empty() && expr->kind != ExprKind::Column) {
    return expr;
  }
  for (const Group::Key& key : keys) {
    if (same_expr(*key.value, *expr)) {
      return key.result;
    }
  }
  std::vector<ExprPtr> arguments;
  for (const ExprPtr& argument : expr->args) {
    arguments.push_back(over_keys(argument, keys));
  }
  return arguments == expr->args ? expr : with_args(*expr, std::move(arguments));
}

FromPtr with_best_matches(const Select& rows, std::span<const ExprPtr> partition,
                          std::span<const OrderKey> order) {
  const auto* join = std::get_if<Join>(&rows.from->node);
  if (join == nullptr || join->kind > JoinKind::Left || join->form != JoinForm::Plain ||
      join->pick != Pick::All || !join->on || !tests_containment(*join->on) ||
      !outer_reads(join->right).empty()) {
    return rows.from;
  }
  const std::vector<ColumnId> own = offered_ids(*join->right);
  const auto reads_side = [&](const ExprPtr& expr) {
    return std::ranges::any_of(
        reads_of(expr), [&](const auto& read) { return std::ranges::contains(own, read.first); });
  };
  Join best = *join;
  best.pick = Pick::First;
  std::ranges::copy_if(order, std::back_inserter(best.order), reads_side, &OrderKey::value);
  const bool can_trap = std::ranges::any_of(
      best.order, [](const OrderKey& key) { return find_trap(*key.value) != nullptr; });
  return can_trap || reads_side(rows.where) || std::ranges::any_of(partition, reads_side)
             ? rows.from
             : make_from(std::move(best), rows.from->span);
}

Select distinct_rows(Select select, std::span<const ExprPtr> on, NewColumns columns) {
  if (!on.empty()) {
    select.from = with_best_matches(select, on, select.order);
    return first_of_each(std::move(select), on, columns);
  }
  Group group{select.from, select.where};
  Select result{.order = select.order};
  std::vector<ExprPtr> keys;
  bool keys_lose_form = false;
  for (const auto& [name, value] : select.outputs) {
    const ExprPtr key = keys.emplace_back(make_key(value, "DISTINCT on"));
    const ExprPtr column = add_key(group.keys, key, columns);
    result.outputs.push_back({name, value->kind == ExprKind::Constant ? value : column});
    keys_lose_form |= as_stored(key) != key || (value->type.nested && key->type != value->type);
  }
  if (keys_lose_form) {
    return first_of_each(std::move(select), keys, columns);
  }
  for (OrderKey& key : result.order) {
    key.value = over_keys(key.value, group.keys);
    if (!reads_only_keys(key.value, group.keys)) {
      return first_of_each(std::move(select), keys, columns);
    }
  }
  result.from = make_group(std::move(group), select.from->span, columns);
  return result;
}

Select wrapped(Select select, NewColumns columns) {
  Select outer;
  std::vector<ExprPtr> offered;
  for (auto& [name, value] : select.outputs) {
    const bool is_bare_null = value->type.id == TypeId::Null;
    value = make_result(value);
    offered.push_back(columns.add_for(value));
    outer.outputs.push_back({name, is_bare_null ? make_null() : offered.back()});
  }
  const Span span = select.from->span;
  outer.from = make_subquery(std::move(select), offered, span, "subquery");
  return outer;
}

ExprPtr number_rows(Select& rows, std::vector<ExprPtr> partition, std::vector<OrderKey> order,
                    NewColumns columns) {
  WindowCall call{.partition = std::move(partition), .order = std::move(order)};
  call.result = columns.add(TypeId::BigInt, to_sql(call));
  rows.from =
      make_from(Over{rows.from, std::exchange(rows.where, nullptr), {call}}, rows.from->span);
  return call.result;
}

Select union_all(std::vector<Select> operands, NewColumns columns) {
  Union all;
  Select result;
  for (const auto& [name, value] : operands[0].outputs) {
    all.columns.push_back(columns.add(value->type, name));
    result.outputs.push_back({name, all.columns.back()});
  }
  const Span span = {operands.front().from->span.begin, operands.back().from->span.end};
  for (Select& operand : operands) {
    all.branches.push_back(std::make_shared<const Select>(std::move(operand)));
  }
  result.from = make_from(std::move(all), span);
  return result;
}

/// With ALL, the n-th copy of a row on the left looks for an n-th copy on the right.
Select rows_in_common(Select left, Select right, JoinKind kind, bool all, NewColumns columns) {
  const auto compared = [&](Select operand) {
    Select rows = wrapped(std::move(operand), columns);
    if (all) {
      rows.outputs.push_back({"copy", number_rows(rows, values_of(rows), {}, columns)});
    }
    return rows;
  };
  Select result = compared(std::move(left));
  const Select other = compared(std::move(right));
  std::vector<ExprPtr> equalities;
  equalities.reserve(result.outputs.size());
  for (size_t index = 0; index < result.outputs.size(); ++index) {
    equalities.push_back(make_compare(CompareOp::NotDistinct, result.outputs[index].value,
                                      other.outputs[index].value, other.from->span));
  }
  Join join{.kind = kind,
            .left = result.from,
            .right = other.from,
            .on = conjunction_of(std::move(equalities)),
            .is_implied = true};
  result.from = make_from(std::move(join), result.from->span);
  result.outputs.resize(result.outputs.size() - (all ? 1 : 0));
  return all ? result : distinct_rows(std::move(result), {}, columns);
}

}  // namespace tenon::bound
