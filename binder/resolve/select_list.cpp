#include "binder/resolve/select_list.h"

#include <algorithm>
#include <iterator>

#include "binder/resolve/column_names.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/resolve/stars.h"
#include "binder/resolve/summary_calls.h"
#include "binder/resolve/unnests.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "common/names.h"
#include "common/text/numbers.h"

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

bool has_node(const ast::Expr& expr, const auto& matches) {
  return matches(expr) || std::ranges::any_of(expr.args, [&](const ast::ExprPtr& argument) {
           return argument != nullptr && has_node(*argument, matches);
         });
}

bound::Output bind_item(const ListItem& item, const ast::Query& query, const Names& names,
                        Budget& budget) {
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
  return {item.alias ? std::string() : default_column_name(expr, query.windows), std::move(value)};
}

}  // namespace

SelectList::SelectList(const ast::Query& query, Names names, Budget& budget)
    : items_(expand_stars(query, *names.scope, budget)) {
  budget.spend(items_.size(), query.span);
  for (size_t i = 0; i < items_.size(); ++i) {
    if (items_[i].alias) {
      aliases_.items[lower_ascii(*items_[i].alias)] = i;
    }
  }
  names.aliases = &aliases_;
  for (const ListItem& item : items_) {
    names.unnests->begin_item(item.written);
    const bound::Output output = bind_item(item, query, names, budget);
    aliases_.values.push_back(output.value);
    if (names.unnests->fields().empty()) {
      outputs.push_back({item.alias.value_or(output.name), output.value});
    }
    std::ranges::copy(names.unnests->fields(), std::back_inserter(outputs));
    item_of_.resize(outputs.size(), &item - items_.data());
    if (outputs.size() > limits::kColumns) {
      frontend::fail_columns(query.span);
    }
  }
}

std::optional<size_t> SelectList::find_by_position(const ast::Expr& expr,
                                                   std::string_view clause) const {
  return position_of(expr, outputs.size(), clause);
}

bool SelectList::is_of_columns(size_t output) const {
  const size_t item = item_of_[output];
  const auto is_column = [&](const ast::Expr& expr) {
    if (expr.kind != ast::ExprKind::Column) {
      return expr.kind == ast::ExprKind::Positional;
    }
    const auto alias = aliases_.items.find(lower_ascii(expr.path[0]));
    return expr.path.size() > 1 || alias == aliases_.items.end() || alias->second >= item;
  };
  const ast::Expr* const written = items_[item].written;
  return written == nullptr ||
         (has_node(*written, is_column) && !has_node(*written, is_summary_call));
}

std::optional<size_t> SelectList::find_by_name(const ast::Expr& expr) const {
  if (expr.kind != ast::ExprKind::Column || expr.path.size() != 1) {
    return std::nullopt;
  }
  if (const auto alias = aliases_.items.find(lower_ascii(expr.path[0]));
      alias != aliases_.items.end()) {
    return std::ranges::find(item_of_, alias->second) - item_of_.begin();
  }
  const auto has_name = [&](const bound::Output& output) {
    return same_name(output.name, expr.path[0]);
  };
  if (std::ranges::count_if(outputs, has_name) != 1) {
    return std::nullopt;
  }
  return std::ranges::find_if(outputs, has_name) - outputs.begin();
}

std::optional<size_t> position_of(const ast::Expr& expr, size_t count, std::string_view clause) {
  const bool is_number = expr.kind == ast::ExprKind::Number ||
                         (expr.kind == ast::ExprKind::Positional && clause != "GROUP BY");
  if (!is_number || expr.text.find_first_of(".eE") != std::string::npos) {
    return std::nullopt;
  }
  const std::optional<int32_t> position = parse_integer<int32_t>(expr.text);
  if (!position || *position < 1 || std::cmp_greater(*position, count)) {
    fail(expr.span, "{} {} names no column: the select list has {}", clause, expr.text, count);
  }
  return *position - 1;
}

void refuse_literal_order(const ast::Expr& expr) {
  if (expr.kind == ast::ExprKind::Number || expr.kind == ast::ExprKind::String ||
      expr.kind == ast::ExprKind::Null) {
    fail_with_hint(expr.span, "write a column's name in double quotes, or none",
                   "ordering by this literal has no effect");
  }
}

}  // namespace tenon::resolve
