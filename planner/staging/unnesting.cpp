#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "binder/nested_typing.h"
#include "binder/typing.h"
#include "planner/staging/decorrelation.h"

namespace tenon::plan {
namespace {

/// No lambda of a script is so deep.
constexpr uint32_t kLambdaOfCondition = UINT32_MAX;

/// The items for which `where` holds, and the columns that are computed from them.
struct Items {
  bound::Unnest unnest;
  ExprPtr where;
  ColumnMap definitions;
};

bool is_one_row(const bound::Query& query, const bound::From& from) {
  const auto* scan = std::get_if<bound::Scan>(&from.node);
  return scan != nullptr && query.relations[scan->relation].columns.empty() &&
         query.relations[scan->relation].rows.size() == 1;
}

/// One subquery may be joined several times, so its items get new columns.
Items with_new_columns(bound::Query& query, bound::Unnest unnest) {
  Items items{std::move(unnest)};
  for (ExprPtr& column : items.unnest.columns) {
    const ColumnId id = column->column;
    column = bound::NewColumns(query.column_count).add(column->type, column->label, column->span);
    items.definitions[id] = column;
  }
  return items;
}

std::optional<Items> items_of(bound::Query& query, const bound::From& from) {
  if (const auto* join = std::get_if<bound::Join>(&from.node)) {
    if (join->form != bound::JoinForm::Unnest || !is_one_row(query, *join->left)) {
      return std::nullopt;
    }
    return with_new_columns(query, std::get<bound::Unnest>(join->right->node));
  }
  const auto* subquery = std::get_if<bound::Subquery>(&from.node);
  if (subquery == nullptr || subquery->select->is_limited() || !subquery->select->order.empty()) {
    return std::nullopt;
  }
  const bound::Select& select = *subquery->select;
  std::optional<Items> items = items_of(query, *select.from);
  if (items) {
    const ColumnMap inner = std::exchange(items->definitions, {});
    items->where = bound::conjunction_of({items->where, substitute(select.where, inner)});
    for (size_t index = 0; index < select.outputs.size(); ++index) {
      items->definitions[subquery->columns[index]] = substitute(select.outputs[index].value, inner);
    }
  }
  return items;
}

/// The only list without the items for which `condition` does not hold.
ExprPtr filtered(const bound::Unnest& unnest, const ExprPtr& condition) {
  const ExprPtr& list = unnest.lists[0];
  const ColumnMap parameters = {
      {unnest.columns[0]->column,
       make_parameter(ExprKind::Element, kLambdaOfCondition, *list, "item")},
      {unnest.columns[1]->column,
       make_parameter(ExprKind::Place, kLambdaOfCondition, *list, "place")}};
  return make_lambda(ExprKind::Filter, kLambdaOfCondition, list, substitute(condition, parameters),
                     "item, place", condition->span);
}

ExprPtr first_item_of(const ExprPtr& list) {
  const ExprPtr one = make_number_literal("1", list->span);
  return make_call("list_slice", {list, one, one}, list->span);
}

}  // namespace

std::optional<Decorrelated> join_items(bound::Query& query, const bound::Join& join) {
  const bool only_asks =
      join.kind == JoinKind::Semi || join.kind == JoinKind::Anti || join.pick == bound::Pick::Any;
  std::optional<Items> items =
      join.form == bound::JoinForm::Plain && (only_asks || join.pick == bound::Pick::All)
          ? items_of(query, *join.right)
          : std::nullopt;
  if (!items) {
    return std::nullopt;
  }
  bound::Unnest& unnest = items->unnest;
  const ExprPtr place = unnest.columns.back();
  Decorrelated result{
      .conditions = terms_of(std::array{items->where, substitute(join.on, items->definitions)})};

  // Here a condition decides which items match, and not which rows are kept.
  if (only_asks || (join.kind == JoinKind::Left && !result.conditions.empty())) {
    const auto shows_place = [&](const auto& each) {
      return reads_of(each.second).contains(place->column);
    };
    if (unnest.lists.size() > 1 ||
        (!only_asks && std::ranges::any_of(items->definitions, shows_place))) {
      return std::nullopt;
    }
    const ExprPtr condition = bound::conjunction_of(std::exchange(result.conditions, {}));
    const ExprPtr list = condition ? filtered(unnest, condition) : unnest.lists[0];
    unnest.lists[0] = only_asks ? first_item_of(list) : list;
  }
  const bool may_miss = join.kind == JoinKind::Left || join.kind == JoinKind::Anti;
  if (join.kind == JoinKind::Anti) {
    result.conditions.push_back(make_is_null(place));
  }
  for (const auto& [id, value] : join.kind <= JoinKind::Left ? items->definitions : ColumnMap()) {
    const bool is_as_it_is = !may_miss || std::ranges::contains(unnest.columns, value);
    result.definitions[id] =
        is_as_it_is ? value : as_stored(make_case({make_is_null(place), make_null(), value}));
  }
  result.join = {.kind = may_miss ? JoinKind::Left : JoinKind::Inner,
                 .form = bound::JoinForm::Unnest,
                 .right = bound::make_from(std::move(unnest), join.right->span, join.right->alias),
                 .is_implied = true};
  return result;
}

}  // namespace tenon::plan
