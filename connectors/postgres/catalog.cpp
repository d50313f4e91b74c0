#include "connectors/postgres/catalog.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/nested_type.h"

namespace tenon::io::postgres {
namespace {

/// A name is read as SQL reads it, or else as it is spelled in the catalogue.
constexpr const char* kFindTable = R"(
    SELECT c.oid, format('%I.%I', n.nspname, c.relname), c.relkind, c.reltuples::int8,
           c.relkind = 'r' AND NOT c.relhassubclass AND NOT EXISTS (
             SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> '')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid = coalesce(to_regclass($1)::oid, (
      SELECT min(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE n.nspname || '.' || c.relname = $1
         OR (c.relname::text = $1 AND pg_table_is_visible(c.oid)))))";

/// A key that is deferred, or that the table's heirs need not keep, may have repeats.
constexpr const char* kPrimaryKey = R"(
    SELECT a.attname
    FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid,
         unnest(i.indkey) WITH ORDINALITY AS k(attnum, place), pg_attribute a
    WHERE c.oid = $1 AND i.indisprimary AND i.indimmediate AND k.place <= i.indnkeyatts
      AND a.attrelid = c.oid AND a.attnum = k.attnum
      AND (c.relkind = 'p' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid))
    ORDER BY k.place)";

constexpr const char* kTypeFacts = R"(
    SELECT typtype, typbasetype, typtypmod, typelem,
           typoutput = 'array_out'::regproc AND typdelim = ','
    FROM pg_type WHERE oid = $1)";

SourceType type_of(Connection& connection, uint32_t oid, int32_t modifier) {
  SourceType type = builtin_type(oid, modifier);
  if (type.kind != Kind::Printed || type.natural.id != TypeId::Varchar) {
    return type;
  }
  const Result facts = connection.run(kTypeFacts, {std::to_string(oid)});
  if (facts.empty()) {
    return type;
  }
  if (facts.text(0) == "e") {
    return {.kind = Kind::Text};
  }
  if (facts.text(0) == "d") {
    return type_of(connection, facts.number(1), static_cast<int32_t>(facts.number(2)));
  }
  if (facts.flag(4)) {
    const SourceType element = type_of(connection, facts.number(3), modifier);
    return element.is_array() ? SourceType{Kind::Printed, list_type(TypeId::Varchar)}
                              : SourceType{element.kind, list_type(element.natural)};
  }
  return type;
}

std::vector<SourceColumn> columns_of(Connection& connection, const std::string& sql) {
  const Result fields = connection.describe(sql);
  std::vector<std::string> server_names(PQnfields(fields.get()));
  for (size_t index = 0; index < server_names.size(); ++index) {
    server_names[index] = PQfname(fields.get(), static_cast<int>(index));
  }
  const std::vector<std::string> names = distinct_names(server_names);
  std::vector<SourceColumn> columns;
  columns.reserve(names.size());
  for (int index = 0; std::cmp_less(index, names.size()); ++index) {
    columns.push_back(
        {names[index], server_names[index],
         type_of(connection, PQftype(fields.get(), index), PQfmod(fields.get(), index))});
  }
  return columns;
}

Shape describe_query(Connection& connection, const Settings& settings) {
  Shape shape{.label = "the query of " + settings.relation,
              .columns = columns_of(connection, settings.query)};
  if (shape.columns.empty()) {
    throw Error(ErrorKind::Usage, shape.label + " gives no columns", {}, "write a SELECT");
  }
  std::vector<std::string> aliases;
  aliases.reserve(shape.columns.size());
  for (SourceColumn& column : shape.columns) {
    column.server_name = fmt::format("c{}", aliases.size());
    aliases.push_back(column.server_name);
  }
  // The line break ends a comment.
  shape.from = fmt::format("({}\n) AS q({})", settings.query, fmt::join(aliases, ", "));
  return shape;
}

Result find_table(Connection& connection, const Settings& settings) {
  try {
    return connection.run(kFindTable, {settings.table});
  } catch (const ServerError& error) {
    if (error.state() != ServerError::kNoPrivilege) {
      throw;
    }
    throw error.with_hint(fmt::format(
        "GRANT USAGE ON SCHEMA {} TO {};",
        printable(settings.table.substr(0, settings.table.rfind('.'))), connection.role()));
  }
}

/// Empty if it is of a type that tenon takes for no key.
std::vector<std::string> primary_key_of(Connection& connection, const Shape& shape) {
  std::vector<std::string> key =
      connection.run(kPrimaryKey, {std::to_string(shape.oid)}).texts_of(0);
  for (std::string& name : key) {
    const auto column = std::ranges::find(shape.columns, name, &SourceColumn::server_name);
    if (column == shape.columns.end() || column->type.is_array()) {
      return {};
    }
    name = column->name;
  }
  return key;
}

}  // namespace

const SourceColumn& Shape::column(const std::string& name) const {
  // Of a table's "Name" and "name", a script can declare either. A query's columns are numbered.
  auto found =
      oid == 0 ? columns.end() : std::ranges::find(columns, name, &SourceColumn::server_name);
  if (found == columns.end()) {
    found = std::ranges::find_if(
        columns, [&](const SourceColumn& column) { return same_name(column.name, name); });
  }
  if (found == columns.end()) {
    const auto names =
        columns | std::views::transform(&SourceColumn::name) | std::ranges::to<std::vector>();
    throw Error(ErrorKind::Input, fmt::format("{} has no column \"{}\"", label, printable(name)),
                {}, suggest_name(name, names));
  }
  return *found;
}

Shape describe(Connection& connection, const Settings& settings) {
  if (settings.table.empty()) {
    return describe_query(connection, settings);
  }
  const Result table = find_table(connection, settings);
  if (table.empty()) {
    throw Error(ErrorKind::Io, fmt::format("the database of {} has no table '{}'",
                                           settings.relation, printable(settings.table)));
  }
  Shape shape{.label = printable(table.text(1)),
              .from = table.text(1),
              .columns = columns_of(connection, "SELECT * FROM " + table.text(1)),
              .oid = static_cast<uint32_t>(table.number(0)),
              .kind = table.text(2).front(),
              .estimated_rows = table.number(3),
              .is_plain = table.flag(4)};
  shape.primary_key = primary_key_of(connection, shape);
  return shape;
}

}  // namespace tenon::io::postgres
