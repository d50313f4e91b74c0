#include "binder/resolve/catalog.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include <fmt/ranges.h>

#include "binder/resolve/constants.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/resolve/options.h"
#include "binder/resolve/type_names.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "common/names.h"
#include "common/url.h"

namespace tenon::resolve {
namespace {

std::string full_name(const std::string& schema, const std::string& name) {
  return schema == "main" ? name : schema + '.' + name;
}

/// The indexes of `names`, of which none may be repeated.
std::vector<size_t> column_indexes(const bound::Relation& relation,
                                   const std::vector<ast::Name>& names) {
  std::vector<size_t> indexes;
  for (const ast::Name& name : names) {
    const size_t index = column_index(relation, name);
    if (std::ranges::contains(indexes, index)) {
      fail(name.span, "column \"{}\" is listed twice", name.text);
    }
    indexes.push_back(index);
  }
  return indexes;
}

bound::Watermark bind_watermark(const ast::Watermark& watermark, const bound::Relation& relation,
                                Budget& budget) {
  const ast::Name& name = watermark.column;
  if (!relation.is_stream) {
    fail_with_hint(name.span, "declare it with CREATE STREAM",
                   "a WATERMARK needs a stream, and \"{}\" is a table", relation.name);
  }
  const size_t column = column_index(relation, name);
  if (const Type& type = relation.columns[column].type;
      !type.is_timestamp() && type.id != TypeId::TimestampNs) {
    fail(name.span,
         "the WATERMARK column \"{}\" must be a TIMESTAMP, TIMESTAMPTZ or TIMESTAMP_NS, not {}",
         name.text, type.name());
  }
  const ast::Expr& value = *watermark.value;
  const bool delayed =
      value.kind == ast::ExprKind::Operator && value.text == "-" && value.args.size() == 2;
  const ast::Expr& time = delayed ? *value.args[0] : value;
  if (time.kind != ast::ExprKind::Column || time.path.size() != 1 ||
      !same_name(time.path[0], name.text)) {
    fail(value.span, "the WATERMARK must be {0}, or {0} - INTERVAL ...", name.text);
  }
  return {column, delayed ? constant_duration(*value.args[1], "the WATERMARK's delay", budget) : 0};
}

/// What DuckDB calls a file in FROM: its name, up to the first dot.
std::string file_alias(std::string_view path) {
  if (path.find_first_of("*?[") != std::string_view::npos) {
    return std::string(path);
  }
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::string(name.substr(0, name.find('.', 1)));
}

}  // namespace

size_t column_index(const bound::Relation& relation, const ast::Name& name) {
  const auto found = std::ranges::find_if(
      relation.columns, [&](const Field& column) { return same_name(column.name, name.text); });
  if (found == relation.columns.end()) {
    std::vector<std::string> candidates;
    candidates.reserve(relation.columns.size());
    for (const Field& column : relation.columns) {
      candidates.push_back(column.name);
    }
    fail_with_hint(name.span, suggest_name(name.text, candidates), "\"{}\" has no column \"{}\"",
                   relation.name, name.text);
  }
  return found - relation.columns.begin();
}

void Catalog::apply(const ast::CreateSchema& statement) {
  const ast::Name& name = statement.name;
  if (!schemas_.emplace(lower_ascii(name.text), name.text).second &&
      statement.on_conflict != ast::OnConflict::Ignore) {
    fail(name.span, "schema \"{}\" already exists", name.text);
  }
}

void Catalog::apply(const ast::CreateRelation& statement) {
  const ast::Path& name = statement.name;
  const auto schema = schema_in(name);
  if (!schema) {
    fail_with_hint(name.span, "declare it with CREATE SCHEMA", "schema \"{}\" does not exist",
                   fmt::join(name.parts.begin(), name.parts.end() - 1, "."));
  }
  Entry entry{.schema = *schema, .alias = name.parts.back(), .declaration = &statement};
  entry.relation = {.name = full_name(*schema, entry.alias),
                    .is_stream = statement.is_stream,
                    .inferred = statement.columns.empty(),
                    .span = name.span};
  for (const ast::Option& option : statement.options) {
    apply_option(option.name, *option.value, entry.relation, budget_);
  }
  if (!entry.relation.inferred) {
    declare_columns(entry);
    apply_constraints(entry);
  }
  const auto [place, is_new] = by_name_.emplace(lower_ascii(entry.relation.name), entries_.size());
  if (is_new) {
    add(std::move(entry));
  } else if (statement.on_conflict == ast::OnConflict::Replace) {
    entries_[place->second] = std::move(entry);
  } else if (statement.on_conflict == ast::OnConflict::Fail) {
    fail(name.span, "\"{}\" already exists", entries_[place->second].relation.name);
  }
}

void Catalog::declare_columns(Entry& entry) {
  bound::Relation& relation = entry.relation;
  if (entry.declaration->columns.size() > limits::kColumns) {
    frontend::fail_columns(relation.span);
  }
  std::unordered_set<std::string> seen;
  for (const ast::ColumnDefinition& column : entry.declaration->columns) {
    if (!seen.insert(lower_ascii(column.name.text)).second) {
      fail(column.name.span, "column \"{}\" is declared twice", column.name.text);
    }
    if (column.not_null) {
      relation.not_null.push_back(relation.columns.size());
    }
    const Type type = resolve_type(column.type);
    relation.columns.push_back({column.name.text, type});
    entry.defaults.push_back(column.default_value
                                 ? make_cast(bind_expression(*column.default_value, {}, budget_),
                                             type, CastKind::Explicit, column.default_value->span)
                                 : make_null(type, column.name.span));
  }
}

void Catalog::apply_constraints(Entry& entry) {
  bound::Relation& relation = entry.relation;
  for (const ast::PrimaryKey& key : entry.declaration->primary_keys) {
    if (!relation.primary_key.empty()) {
      fail(key.span, "\"{}\" has more than one PRIMARY KEY", relation.name);
    }
    relation.primary_key = column_indexes(relation, key.columns);
    for (const size_t column : relation.primary_key) {
      if (relation.columns[column].type.id == TypeId::Nested) {
        refuse("a nested value in a PRIMARY KEY", key.span);
      }
    }
  }
  for (const ast::Watermark& watermark : entry.declaration->watermarks) {
    if (relation.watermark) {
      fail(watermark.column.span, "\"{}\" has more than one WATERMARK", relation.name);
    }
    relation.watermark = bind_watermark(watermark, relation, budget_);
  }
}

void Catalog::apply(const ast::Insert& statement) {
  Entry& entry = entries_[get(statement.table)];
  bound::Relation& relation = entry.relation;
  if (relation.inferred) {
    fail(statement.table.span, "INSERT needs the columns of \"{}\" to be declared", relation.name);
  }
  // The columns that an INSERT leaves out take memory, but no SQL.
  inserted_cells_ += statement.values.rows.size() * relation.columns.size();
  if (inserted_cells_ > limits::kSqlBytes) {
    throw Error(ErrorKind::Limit, "the script inserts too many values", statement.table.span,
                "read them from a file");
  }
  const size_t row_bytes =
      sizeof(bound::Rows::value_type) + (relation.columns.size() * sizeof(ExprPtr));
  budget_.memory().take(statement.values.rows.size() * row_bytes, statement.table.span);
  std::vector<size_t> targets = column_indexes(relation, statement.columns);
  if (targets.empty()) {
    targets.resize(relation.columns.size());
    std::iota(targets.begin(), targets.end(), 0);
  }
  for (const ast::Row& row : statement.values.rows) {
    if (row.cells.size() != targets.size()) {
      fail(row.span, "this row has {} values for {} columns of \"{}\"", row.cells.size(),
           targets.size(), relation.name);
    }
    std::vector<ExprPtr>& cells = relation.rows.emplace_back(entry.defaults);
    for (size_t i = 0; i < targets.size(); ++i) {
      if (const ast::Expr& cell = *row.cells[i]; cell.kind != ast::ExprKind::Default) {
        cells[targets[i]] =
            make_cast(bind_expression(cell, {}, budget_), relation.columns[targets[i]].type,
                      CastKind::Explicit, cell.span);
      }
    }
  }
}

void Catalog::add_inputs() {
  for (const Input& input : environment_.inputs) {
    const auto [place, is_new] = by_name_.emplace(lower_ascii(input.name), entries_.size());
    if (is_new) {
      const size_t dot = input.name.find('.');
      add({.relation = {.name = input.name, .is_stream = input.is_stream, .inferred = true},
           .schema = dot == std::string::npos ? "main" : input.name.substr(0, dot),
           .alias = input.name.substr(dot + 1)});
    }
    bound::Relation& relation = entries_[place->second].relation;
    if (relation.input) {
      throw Error(ErrorKind::Usage, fmt::format("the input \"{}\" is given twice", input.name));
    }
    relation.input = input.name;
  }
}

std::optional<std::string> Catalog::schema_in(const ast::Path& name) const {
  std::span<const std::string> qualifier(name.parts.begin(), name.parts.end() - 1);
  // `memory` is DuckDB's name for the only catalog.
  if (!qualifier.empty() && same_name(qualifier[0], "memory") &&
      (qualifier.size() == 2 || !schemas_.contains("memory"))) {
    qualifier = qualifier.subspan(1);
  }
  const auto found = schemas_.find(qualifier.empty() ? "main" : lower_ascii(qualifier[0]));
  return qualifier.size() > 1 || found == schemas_.end() ? std::nullopt
                                                         : std::optional(found->second);
}

std::optional<size_t> Catalog::find(const ast::Path& name) const {
  // An input can be called `s.t` without a CREATE SCHEMA.
  const auto schema = schema_in(name);
  const auto found = by_name_.find(lower_ascii(
      schema ? full_name(*schema, name.parts.back()) : fmt::to_string(fmt::join(name.parts, "."))));
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

size_t Catalog::get(const ast::Path& name, std::vector<std::string> others) const {
  if (const auto index = find(name)) {
    return *index;
  }
  const std::string written = fmt::to_string(fmt::join(name.parts, "."));
  std::string hint;
  for (const Entry& entry : entries_) {
    if (!entry.schema.empty()) {
      others.push_back(entry.relation.name);
      if (hint.empty() && same_name(entry.alias, name.parts.back())) {
        hint = fmt::format("did you mean \"{}\"?", entry.relation.name);
      }
    }
  }
  hint = hint.empty() ? suggest_name(written, others) : hint;
  fail_with_hint(name.span,
                 hint.empty() ? "declare it with CREATE TABLE, or give it as an input" : hint,
                 "table \"{}\" does not exist", written);
}

size_t Catalog::add_file(const std::string& path, Span span) {
  return add_file(
      {.name = shown_path(path), .inferred = true, .options = {{"path", path}}, .span = span});
}

size_t Catalog::add_file(bound::Relation relation) {
  std::vector<size_t>& readings = files_[relation.name];
  for (const size_t index : readings) {
    const bound::Relation& other = entries_[index].relation;
    if (other.options == relation.options && other.types == relation.types) {
      return index;
    }
  }
  std::string alias = file_alias(relation.name);
  if (!readings.empty()) {
    relation.name += fmt::format(" ({})", readings.size() + 1);
  }
  return readings.emplace_back(add({.relation = std::move(relation), .alias = std::move(alias)}));
}

size_t Catalog::add_values(bound::Relation relation) {
  return add({.relation = std::move(relation)});
}

size_t Catalog::add(Entry entry) {
  entries_.push_back(std::move(entry));
  return entries_.size() - 1;
}

const bound::Relation& Catalog::open(size_t index, bool drives, Span span) {
  Entry& entry = entries_[index];
  bound::Relation& relation = entry.relation;
  if (!relation.inferred || !relation.columns.empty()) {
    return relation;
  }
  relation.columns = inferred_.columns_of(index, relation, drives);
  if (relation.columns.empty()) {
    fail_with_hint(span, "list them in a CREATE TABLE or a CREATE STREAM",
                   "the columns of \"{}\" are not known", relation.name);
  }
  if (relation.columns.size() > limits::kColumns) {
    frontend::fail_columns(span);
  }
  if (entry.declaration != nullptr) {
    apply_constraints(entry);
  }
  if (relation.primary_key.empty() && environment_.infer_primary_key) {
    for (const std::string& name : environment_.infer_primary_key(relation)) {
      relation.primary_key.push_back(column_index(relation, {name, span}));
    }
  }
  return relation;
}

std::vector<bound::Relation> Catalog::take_relations() {
  std::vector<bound::Relation> relations;
  relations.reserve(entries_.size());
  for (Entry& entry : entries_) {
    relations.push_back(std::move(entry.relation));
  }
  return relations;
}

}  // namespace tenon::resolve
