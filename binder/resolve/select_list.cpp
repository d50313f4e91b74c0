#include "binder/resolve/select_list.h"

#include "binder/resolve/column_names.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/resolve/stars.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "common/names.h"

namespace tenon::resolve {
namespace {

std::vector<ListItem> expand_stars(const ast::Query& query, const Scope& scope, Budget& budget) {
  std::vector<ListItem> items;
  for (const ast::SelectItem& item : query.items) {
    const size_t first = items.size();
    if (item.star) {
      expand_star(*item.star, scope, budget, items);
    } else {
      items.push_back({.written = item.value.get()});
    }
    for (size_t i = first; item.alias && i < items.size(); ++i) {
      budget.memory().take(item.alias->size(), query.span);
      items[i].alias = item.alias;
    }
    if (items.size() > limits::kColumns) {
      frontend::fail_columns(item.star ? item.star->span : item.value->span);
    }
  }
  if (items.empty()) {
    fail(query.items.front().star->span, "EXCLUDE leaves no column to select");
  }
  return items;
}

bound::Output bind_item(const ListItem& item, const Names& names, Budget& budget) {
  if (item.written == nullptr) {
    return item.column;
  }
  const ast::Expr& expr = *item.written;
  if (expr.kind == ast::ExprKind::Column || expr.kind == ast::ExprKind::Positional) {
    bound::Output column = resolve_reference(expr, names);
    budget.keep(*column.value, expr.span);
    return column;
  }
  ExprPtr value = bind_expression(expr, names, budget);
  return {item.alias ? std::string() : default_column_name(expr), std::move(value)};
}

}  // namespace

void bind_select_list(const ast::Query& query, const Scope& scope, const OuterScope* outer,
                      Budget& budget, bound::Select& select) {
  const std::vector<ListItem> items = expand_stars(query, scope, budget);
  budget.spend(items.size(), query.span);
  SelectAliases aliases;
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].alias) {
      aliases.items[lower_ascii(*items[i].alias)] = i;
    }
  }
  const Names names{&scope, &aliases, outer};
  for (const ListItem& item : items) {
    bound::Output& output = select.outputs.emplace_back(bind_item(item, names, budget));
    if (item.alias) {
      output.name = *item.alias;
    }
    aliases.values.push_back(output.value);
  }
  if (query.where) {
    select.where = make_condition(bind_expression(*query.where, names, budget));
  }
}

}  // namespace tenon::resolve
