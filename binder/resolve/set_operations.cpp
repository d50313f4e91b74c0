#include "binder/resolve/set_operations.h"

#include <algorithm>

#include "binder/nested_typing.h"
#include "binder/resolve/column_names.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/select_list.h"
#include "binder/resolve/summary_calls.h"
#include "binder/summaries.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "common/names.h"

namespace tenon::resolve {
namespace {

using bound::Output;
using bound::Select;

std::optional<size_t> place_of_name(std::span<const Output> outputs, std::string_view name) {
  const auto found = std::ranges::find_if(
      outputs, [&](const Output& output) { return same_name(output.name, name); });
  return found == outputs.end() ? std::nullopt : std::optional<size_t>(found - outputs.begin());
}

/// Gives every operand every name, in the order in which the names first appear.
void align_by_name(std::vector<Select>& operands, Span span) {
  std::vector<Output> all;
  for (const Select& operand : operands) {
    for (const Output& output : operand.outputs) {
      if (&operand.outputs[*place_of_name(operand.outputs, output.name)] != &output) {
        fail(span, "UNION BY NAME needs distinct names, but \"{}\" is there twice", output.name);
      }
      if (!place_of_name(all, output.name)) {
        all.push_back({output.name, make_null()});
      }
    }
    if (all.size() > limits::kColumns) {
      frontend::fail_columns(span);
    }
  }
  for (Select& operand : operands) {
    for (const Output& output : std::exchange(operand.outputs, all)) {
      operand.outputs[*place_of_name(all, output.name)].value = output.value;
    }
  }
}

/// Casts each column to one type, and says which hold only bare NULLs.
std::vector<bool> unify_types(std::vector<Select>& operands, bool only_passes, Span span) {
  const size_t width = operands[0].outputs.size();
  for (const Select& operand : operands) {
    if (operand.outputs.size() != width) {
      fail(span, "one side of this set operation has {} columns, and another {}", width,
           operand.outputs.size());
    }
  }
  std::vector<bool> is_null(width);
  std::vector<ExprPtr> values(operands.size());
  for (size_t column = 0; column < width; ++column) {
    std::ranges::transform(operands, values.begin(),
                           [&](const Select& each) { return each.outputs[column].value; });
    if (only_passes) {
      store_if_alike(values);
    }
    const Type type = type_of_union(values);
    is_null[column] = type.id == TypeId::Null;
    for (size_t index = 0; index < operands.size(); ++index) {
      operands[index].outputs[column].value =
          make_result(make_cast(values[index], type, CastKind::Implicit));
    }
  }
  return is_null;
}

/// The place of an item of some operand that is written as `expr` is.
std::optional<size_t> place_as_written(const ast::Query& query, const std::string& text) {
  if (query.set && query.set->by_name) {
    return std::nullopt;
  }
  for (size_t index = 0; query.set && index < query.set->operands.size(); ++index) {
    if (const std::optional<size_t> place = place_as_written(*query.set->operands[index], text)) {
      return place;
    }
  }
  for (size_t place = 0; place < query.items.size() && query.items[place].value; ++place) {
    const ast::Expr& item = *query.items[place].value;
    const bool is_alias = query.items[place].alias && same_name(*query.items[place].alias, text);
    if (is_alias || same_name(default_column_name(item, query.windows), text)) {
      return place;
    }
  }
  return std::nullopt;
}

size_t ordered_column(const ast::Query& query, const ast::Expr& expr,
                      std::span<const Output> outputs) {
  const bool is_name = expr.kind == ast::ExprKind::Column;
  std::optional<size_t> place = position_of(expr, outputs.size(), "ORDER BY");
  if (!place) {
    refuse_literal_order(expr);
    place = is_name && expr.path.size() == 1 ? place_of_name(outputs, expr.path[0]) : std::nullopt;
  }
  place = place.or_else([&] { return place_as_written(query, default_column_name(expr)); });
  if (!place) {
    fail_with_hint(expr.span, "put the set operation in FROM to order it by anything else",
                   "ORDER BY of a set operation must name one of its columns");
  }
  return *place;
}

}  // namespace

Select bind_set_operation(const ast::Query& query, std::vector<Select> operands,
                          bound::NewColumns columns) {
  using Kind = ast::SetOperation::Kind;
  const ast::SetOperation& operation = *query.set;
  if (operation.by_name) {
    align_by_name(operands, query.span);
  }
  const std::vector<bool> is_null =
      unify_types(operands, operation.kind == Kind::Union, query.span);

  Select result;
  if (operation.kind != Kind::Union) {
    const auto kind =
        operation.kind == Kind::Except ? bound::JoinKind::Anti : bound::JoinKind::Semi;
    result = rows_in_common(std::move(operands[0]), std::move(operands[1]), kind, operation.all,
                            columns);
  } else {
    result = union_all(std::move(operands), columns);
    for (Output& output : result.outputs) {
      output.value = presented(output.value);
    }
    result = operation.all ? std::move(result) : distinct_rows(std::move(result), {}, columns);
  }
  for (const ast::OrderItem& item : query.order) {
    const size_t first = item.value ? ordered_column(query, *item.value, result.outputs) : 0;
    for (const Output& output :
         std::span(result.outputs).subspan(first, item.value ? 1 : result.outputs.size())) {
      result.order.push_back({make_order_key(output.value), direction_of(item)});
    }
  }
  for (size_t column = 0; column < is_null.size(); ++column) {
    result.outputs[column].value = is_null[column] ? make_null() : result.outputs[column].value;
  }
  return result;
}

}  // namespace tenon::resolve
