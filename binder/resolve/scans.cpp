#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/ranges.h>

#include "binder/nested_typing.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/resolve/options.h"
#include "binder/resolve/query_binder.h"
#include "binder/resolve/snapshot.h"
#include "binder/tree.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "common/names.h"
#include "common/nested_type.h"

namespace tenon::resolve {
namespace {

/// DuckDB reads `FROM orders.csv` and `FROM "orders.csv"` as files, if no table has that name.
bool has_file_extension(std::string_view name) {
  static constexpr std::array<std::string_view, 10> kExtensions = {
      ".csv", ".tsv", ".ndjson", ".jsonl", ".json", ".parquet", ".arrow", ".mmdb", ".gz", ".zst"};
  const std::string lower = lower_ascii(name);
  return std::ranges::any_of(kExtensions, [&](auto ending) { return lower.ends_with(ending); });
}

bound::Rows bind_rows(const ast::Values& values, const OuterScope* outer, Budget& budget) {
  const size_t width = values.rows.front().cells.size();
  if (width > limits::kColumns) {
    frontend::fail_columns(values.rows.front().span);
  }
  const OuterScope sealed{.next = outer, .is_sealed = true};
  bound::Rows rows;
  rows.reserve(values.rows.size());
  for (const ast::Row& row : values.rows) {
    if (row.cells.size() != width) {
      fail(row.span, "this row of VALUES has {} values, but the first has {}", row.cells.size(),
           width);
    }
    std::vector<ExprPtr>& cells = rows.emplace_back();
    cells.reserve(width);
    for (const auto& cell : row.cells) {
      cells.push_back(bind_expression(*cell, {.outer = &sealed}, budget));
    }
  }
  return rows;
}

}  // namespace

BoundSourcePtr QueryBinder::leaf(const ast::Source& source, const Place& place) {
  if (const auto* rows = std::get_if<ast::Values>(&source.node)) {
    return values(*rows, source, place);
  }
  if (const auto* call = std::get_if<ast::TableFunction>(&source.node)) {
    const std::string name = lower_ascii(call->name.text);
    const bool gives_items = name == "unnest" || name == "range" || name == "generate_series";
    return gives_items ? items(*call, source, place) : table_function(*call, source);
  }
  bound::Scan result;
  if (const auto* table = std::get_if<ast::TableName>(&source.node)) {
    result.relation = find_table(table->path, place.ctes);
    result.history_only = table->history_only;
  } else {
    const std::string& path = std::get<ast::File>(source.node).path;
    const auto declared = catalog_.find({{path}});
    result.relation = declared ? *declared : catalog_.add_file(path, source.span);
  }
  const bound::Relation& relation = open(result.relation, source.span);
  result.history_only = result.history_only && relation.is_stream;
  return scan(result, relation.columns, source, catalog_.alias_of(result.relation));
}

BoundSourcePtr QueryBinder::one_row(Span span) {
  const size_t relation =
      catalog_.add_values({.name = "VALUES", .rows = bound::Rows(1), .span = span});
  open(relation, span);
  auto result = std::make_unique<BoundSource>();
  result->from = std::make_shared<bound::From>(bound::From{bound::Scan{relation}, "VALUES", span});
  return result;
}

BoundSourcePtr QueryBinder::values(const ast::Values& values, const ast::Source& source,
                                   const Place& place) {
  bound::Relation relation{.name = "VALUES", .span = source.span};
  relation.rows = bind_rows(values, place.outer, budget_);
  Schema visible;
  std::vector<ExprPtr> cells(relation.rows.size());
  for (size_t column = 0; column < relation.rows.front().size(); ++column) {
    std::ranges::transform(relation.rows, cells.begin(),
                           [&](const auto& row) { return row[column]; });
    const bool only_nulls =
        std::ranges::all_of(cells, [](const auto& cell) { return cell->type.id == TypeId::Null; });
    const Type type = only_nulls ? Type(TypeId::Integer) : common_type(cells, source.span);
    for (auto& row : relation.rows) {
      row[column] = make_cast(row[column], type, CastKind::Implicit, row[column]->span);
    }
    relation.columns.push_back({fmt::format("col{}", column), type});
    visible.push_back({relation.columns.back().name, only_nulls ? Type() : type});
  }
  const size_t index = catalog_.add_values(std::move(relation));
  open(index, source.span);
  return scan({index}, std::move(visible), source, "valueslist");
}

BoundSourcePtr QueryBinder::table_function(const ast::TableFunction& call,
                                           const ast::Source& source) {
  const std::string name = lower_ascii(call.name.text);
  if (call.with_ordinality) {
    refuse(name + " WITH ORDINALITY", source.span, "number its rows with row_number() OVER ()");
  }
  if (name == "snapshot") {
    const ast::Path& input = snapshot_input(call);
    const size_t index = catalog_.get(input);
    const bound::Relation& stream = open(index, input.span);
    return scan({.relation = index, .snapshot = bind_snapshot(call, stream, budget_)},
                stream.columns, source, catalog_.alias_of(index));
  }
  const size_t index = catalog_.add_file(bind_file_reader(call, source.span, budget_));
  return scan({index}, open(index, source.span).columns, source, name);
}

/// `FROM unnest(list)` is `FROM (SELECT unnest(list))`.
BoundSourcePtr QueryBinder::items(const ast::TableFunction& call, const ast::Source& source,
                                  const Place& place) {
  const std::string name = lower_ascii(call.name.text);
  std::vector<ExprPtr> args;
  for (const ast::TableArgument& argument : call.arguments) {
    if (!argument.name.empty() || !argument.value) {
      refuse("an option of " + name + " in FROM", argument.span);
    }
    args.push_back(bind_expression(*argument.value, {.outer = place.outer}, budget_));
  }
  if (name == "unnest" && args.size() != 1) {
    fail_with_hint(source.span, "in a select list, several are walked side by side",
                   "unnest in FROM takes one list");
  }
  const ExprPtr made = name == "unnest" ? args[0] : make_call(name, std::move(args), source.span);
  const ExprPtr list = make_result(
      name == "unnest" ? make_list_argument(made, name)
                       : make_cast(made, list_type(TypeId::BigInt), CastKind::Implicit));

  Schema columns{{name, element_of(list->type)}, {"ordinality", TypeId::BigInt}};
  bound::Unnest unnest{{list}};
  auto select = std::make_shared<bound::Select>();
  for (size_t index = 0; index < columns.size(); ++index) {
    const std::string& shown = index < source.column_aliases.size()
                                   ? source.column_aliases[index].text
                                   : columns[index].name;
    const std::string label = (source.alias ? source.alias->text : name) + '.' + shown;
    unnest.columns.push_back(
        bound::NewColumns(next_column_).add(columns[index].type, label, source.span));
    select->outputs.push_back({shown, unnest.columns.back()});
  }
  columns.resize(call.with_ordinality ? 2 : 1);
  select->outputs.resize(columns.size());
  select->from = bound::make_unnest(one_row(source.span)->from, std::move(unnest), source.span);
  return named({.node = bound::Subquery{std::move(select)}}, std::move(columns), source, {}, name);
}

size_t QueryBinder::find_table(const ast::Path& name, const CteScope* ctes) {
  if (const auto index = catalog_.find(name)) {
    return *index;
  }
  if (const std::string path = fmt::to_string(fmt::join(name.parts, "."));
      has_file_extension(path)) {
    return catalog_.add_file(path, name.span);
  }
  std::vector<std::string> cte_names;
  for (; ctes != nullptr; ctes = ctes->parent) {
    for (size_t i = 0; i < ctes->visible; ++i) {
      cte_names.push_back((*ctes->ctes)[i].name.text);
    }
  }
  return catalog_.get(name, std::move(cte_names));
}

const bound::Relation& QueryBinder::open(size_t relation, Span span) {
  return catalog_.open(relation, !std::exchange(has_driver_, true), span);
}

BoundSourcePtr QueryBinder::scan(bound::Scan scan, Schema columns, const ast::Source& source,
                                 const std::string& name) {
  const std::string& schema = catalog_.schema_of(scan.relation);
  return named({.node = std::move(scan)}, std::move(columns), source, schema, name);
}

BoundSourcePtr QueryBinder::named(bound::From from, Schema columns, const ast::Source& source,
                                  const std::string& schema, const std::string& name) {
  from.alias = source.alias ? source.alias->text : name;
  from.span = source.span;
  if (source.column_aliases.size() > columns.size()) {
    fail(source.column_aliases[columns.size()].span, "\"{}\" has {} columns, but {} are named",
         from.alias, columns.size(), source.column_aliases.size());
  }
  for (size_t i = 0; i < source.column_aliases.size(); ++i) {
    columns[i].name = source.column_aliases[i].text;
  }

  budget_.spend(columns.size(), source.span);
  for (const Field& column : columns) {
    budget_.memory().take(sizeof(Field) + column.name.size(), source.span);
  }
  auto* scan = std::get_if<bound::Scan>(&from.node);
  auto& ids = scan != nullptr ? scan->columns : std::get<bound::Subquery>(from.node).columns;
  const ColumnId first = std::exchange(next_column_, next_column_ + columns.size());
  ids.resize(columns.size());
  std::iota(ids.begin(), ids.end(), first);
  InferredColumns& inferred = catalog_.inferred();
  scan != nullptr ? inferred.note(*scan) : inferred.note(std::get<bound::Subquery>(from.node));

  auto binding = std::make_shared<Binding>(source.alias ? std::string() : schema, from.alias,
                                           std::move(columns), first);
  for (const ColumnId id : ids) {
    if (inferred.is_untyped(id)) {
      binding->leave_untyped(id - first);
    }
  }
  auto result = std::make_unique<BoundSource>();
  result->scope = Scope(std::move(binding));
  result->from = std::make_shared<bound::From>(std::move(from));
  return result;
}

std::string QueryBinder::next_unnamed(const ast::Source& source, const Place& place) {
  if (source.alias) {
    return {};
  }
  const size_t number = ++*place.unnamed;
  return number == 1 ? "unnamed_subquery" : fmt::format("unnamed_subquery{}", number);
}

}  // namespace tenon::resolve
