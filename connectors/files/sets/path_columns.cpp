#include "connectors/files/sets/path_columns.h"

#include <algorithm>
#include <ranges>

#include <arrow/util/uri.h>
#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/convert.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

/// Of a value as it stands in the path. As in DuckDB, `01` is text, and so is an escaped time.
Type type_of(std::string_view text) {
  Arena arena;
  const std::optional<Datum> number = parse_value(TypeId::BigInt, text, arena);
  if (number && format_value(TypeId::BigInt, *number) == text) {
    return TypeId::BigInt;
  }
  if (text.contains('%') || text.empty() || !is_digit(text[0])) {
    return TypeId::Varchar;
  }
  if (!text.contains(':')) {
    const bool is_date = text.find('-') == 4 && !text.contains(' ') && !text.contains('T');
    return is_date && parse_value(TypeId::Date, text, arena) ? TypeId::Date : TypeId::Varchar;
  }
  return parse_value(TypeId::Timestamp, text, arena) ? TypeId::Timestamp : TypeId::Varchar;
}

Type common_type(const std::vector<Partition>& partitions, const std::string& key) {
  Type common;
  for (const Partition& partition : partitions) {
    if (const std::optional<std::string>& text = partition.at(key)) {
      const Type type = type_of(*text);
      common = common.id == TypeId::Null || common == type ? type : TypeId::Varchar;
    }
  }
  return common.id == TypeId::Null ? TypeId::Varchar : common;
}

bool have_same_keys(const Partition& one, const Partition& other) {
  return std::ranges::equal(one | std::views::keys, other | std::views::keys);
}

auto find_column(auto& columns, std::string_view name) {
  return std::ranges::find_if(columns,
                              [&](const Field& each) { return same_name(each.name, name); });
}

}  // namespace

Partition partition_of(std::string_view path) {
  Partition partition;
  for (const auto part : path.substr(0, path.rfind('/') + 1) | std::views::split('/')) {
    const std::string_view folder(part);
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string_view::npos || equals != folder.rfind('=')) {
      continue;
    }
    const std::string_view text = folder.substr(equals + 1);
    const bool is_null = same_name(text, "null") || text == "__HIVE_DEFAULT_PARTITION__";
    partition.emplace(folder.substr(0, equals),
                      is_null ? std::nullopt : std::optional(std::string(text)));
  }
  return partition;
}

PathColumns::PathColumns(const TextOptions& options, const std::vector<ListedFile>& files)
    : filename_(options.filename) {
  if (!filename_.empty()) {
    columns_.push_back({filename_, TypeId::Varchar});
  }
  if (options.hive_partitioning != false && !files.empty()) {
    add_partitions(options, files);
  }
  for (const Field& given : options.hive_types) {
    if (const auto column = find_column(columns_, given.name); column != columns_.end()) {
      column->type = given.type;
    } else if (!files.empty()) {
      throw Error(ErrorKind::Usage,
                  fmt::format("hive_types names \"{}\", which is no partition of {}",
                              printable(given.name), printable(options.path)));
    }
  }
}

void PathColumns::add_partitions(const TextOptions& options, const std::vector<ListedFile>& files) {
  std::vector<Partition> partitions;
  for (const ListedFile& file : files) {
    Partition partition = partition_of(file.path);
    if (!partitions.empty() && !have_same_keys(partition, partitions.front())) {
      const std::string problem = fmt::format("the folders of {} and {} name other partitions",
                                              printable(files.front().path), printable(file.path));
      if (options.hive_partitioning) {
        throw Error(ErrorKind::Input, problem);
      }
      options.warnings->add(problem +
                            ", so none is read; WITH (hive_partitioning = false) says so");
      return;
    }
    if (partitions.empty() || partition != partitions.back()) {
      partitions.push_back(std::move(partition));
    }
  }
  for (const std::string& key : partitions.front() | std::views::keys) {
    columns_.push_back(
        {key, options.hive_types_autocast ? common_type(partitions, key) : TypeId::Varchar});
  }
}

bool PathColumns::has(std::string_view column) const {
  return find_column(columns_, column) != columns_.end();
}

Value PathColumns::value_of(const Field& column, const std::string& path) const {
  const auto refuse = [&](std::string_view problem) {
    return Error(ErrorKind::Input,
                 fmt::format("the path {} {} for the column \"{}\"", printable(path), problem,
                             printable(column.name)),
                 {}, "give its type with hive_types, or say WITH (hive_partitioning = false)");
  };
  std::string text = path;
  if (!same_name(column.name, filename_)) {
    const Partition partition = partition_of(path);
    const auto found = partition.find(find_column(columns_, column.name)->name);
    if (found == partition.end()) {
      throw refuse("has no folder");
    }
    if (!found->second || (found->second->empty() && !column.type.is_bytes())) {
      return Value(column.type);
    }
    text = arrow::util::UriUnescape(*found->second);
  }
  Arena arena;
  const std::optional<Datum> value =
      is_utf8(text) && !column.type.nested ? parse_value(column.type, text, arena) : std::nullopt;
  // The cast would round `1.5` to an integer.
  if (!value || (column.type.is_integer() && text.contains('.'))) {
    throw refuse(fmt::format("has no valid {}", column.type.name()));
  }
  return {column.type, *value};
}

std::string PathColumns::describe() const {
  std::string keys;
  for (const Field& column : columns_ | std::views::drop(filename_.empty() ? 0 : 1)) {
    keys += (keys.empty() ? ", partitioned by " : ", ") + printable(column.name);
  }
  return keys;
}

}  // namespace tenon::io
