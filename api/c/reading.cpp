#include "api/c/reading.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/keywords.h"
#include "common/nested_type.h"
#include "common/text/zone.h"

namespace tenon::host {
namespace {

std::string sql_string(std::string_view text) {
  return in_quotes(text, '\'');
}

std::string sql_name(std::string_view name) {
  return in_quotes(name, '"');
}

std::string listed(const auto& items, const auto& spell) {
  return fmt::to_string(fmt::join(items | std::views::transform(spell), ", "));
}

/// SQL has no name for most of the types that tenon only carries.
bool can_be_declared(const Field& column) {
  return !has_part(column.type, [](const Type& part) {
    const bool is_plain_list = is_list(part) && !part.nested->format.starts_with("+w:");
    return part.nested && !is_plain_list && !is_struct(part) && !is_map(part) &&
           part.nested->format != "ttu";
  });
}

std::string column_definition(const Field& column) {
  return fmt::format("{} {}", sql_name(column.name), column.type.name());
}

std::string option_value(const std::string& value) {
  const std::vector<std::string> items = unpack_list(value);
  return items.size() == 1 ? sql_string(items[0]) : fmt::format("[{}]", listed(items, sql_string));
}

std::string types_value(const Schema& columns) {
  const bool by_place = !columns.empty() && columns[0].name.empty();
  const std::string items = listed(columns, [&](const Field& column) {
    const std::string type = sql_string(column.type.name());
    return by_place ? type : fmt::format("{}: {}", sql_string(column.name), type);
  });
  return by_place ? fmt::format("[{}]", items) : fmt::format("{{{}}}", items);
}

std::string option_list(const bound::Relation& relation, const Reading& reading, bool infers) {
  Options options = relation.options;
  // The rows are read as a table's, whatever the query does with them.
  options.erase("seek_to");
  options.erase("catch_up");
  if (reading.path) {
    options["path"] = *reading.path;
  }
  std::vector<std::string> items;
  items.reserve(options.size() + relation.types.size());
  for (const auto& [name, value] : options) {
    items.push_back(fmt::format("{} = {}", sql_string(name), option_value(value)));
  }
  for (const auto& [name, columns] : infers ? relation.types : TypeOptions()) {
    items.push_back(fmt::format("{} = {}", name, types_value(columns)));
  }
  return fmt::to_string(fmt::join(items, ", "));
}

std::string select_list(const Schema& columns, const std::vector<bool>& wanted) {
  if (wanted.empty()) {
    return "*";
  }
  return listed(std::views::iota(size_t{0}, columns.size()), [&](size_t index) {
    const Field& column = columns[index];
    return wanted[index] || !can_be_declared(column)
               ? sql_name(column.name)
               : fmt::format("CAST(NULL AS {}) AS {}", column.type.name(), sql_name(column.name));
  });
}

}  // namespace

std::string script_of(const bound::Relation& relation, const Reading& reading) {
  // The option `columns` gives every type, but by place, which a declaration would not do.
  const bool infers = reading.infers || relation.types.contains("columns") ||
                      !std::ranges::all_of(relation.columns, can_be_declared);
  const std::string name = sql_name(relation.name);
  std::string script;
  if (reading.zone != nullptr) {
    script += fmt::format("SET timezone = {};\n", sql_string(reading.zone->name()));
  }
  script += fmt::format("CREATE TABLE {} ", name);
  if (!infers) {
    script += fmt::format("({}) ", listed(relation.columns, column_definition));
  }
  script += fmt::format("WITH ({});\n", option_list(relation, reading, infers));
  script += fmt::format("SELECT {} FROM {}", select_list(relation.columns, reading.wanted), name);
  return reading.limit ? fmt::format("{} LIMIT {}", script, *reading.limit) : script;
}

}  // namespace tenon::host
