#include "job/inputs/earlier_run.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "job/files/files.h"
#include "job/inputs/printed_columns.h"
#include "runtime/checkpoint/outline.h"

namespace tenon::job {
namespace {

/// Takes `name TYPE` and what follows it off the front of `rest`, if it stands there.
bool take_column(std::string_view& rest, const Field& column) {
  const std::string text = column.name + " " + column.type.name();
  const std::string_view after = rest.substr(std::min(text.size(), rest.size()));
  if (!rest.starts_with(text) || !(after.starts_with(", ") || after.starts_with(')'))) {
    return false;
  }
  rest = after.substr(after.starts_with(')') ? 0 : 2);
  return true;
}

/// The type that such values had in a checkpoint of format 1.
Type as_first_released(const Type& type) {
  return type.is_json()                   ? TypeId::Varchar
         : type.id == TypeId::TimestampNs ? TypeId::Timestamp
                                          : type;
}

/// The same for a column of this name and any type that inference may have given it.
std::optional<Field> take_as_inferred(std::string_view& rest, Field column) {
  constexpr std::array kGuessed = {TypeId::Varchar,   TypeId::Boolean,     TypeId::BigInt,
                                   TypeId::Double,    TypeId::Date,        TypeId::Uuid,
                                   TypeId::Timestamp, TypeId::TimestampTz, TypeId::TimestampNs,
                                   TypeId::LooseJson};
  if (!rest.starts_with(column.name)) {
    return std::nullopt;
  }
  std::vector<Type> types{column.type, map_leaves(column.type, as_first_released)};
  types.insert(types.end(), kGuessed.begin(), kGuessed.end());
  for (const Type& type : types) {
    column.type = type;
    if (take_column(rest, column)) {
      return column;
    }
  }
  return std::nullopt;
}

/// Nothing unless the columns that `rest` lists are all among the inferred ones, in any order.
std::optional<Schema> columns_in(std::string_view rest, const Schema& inferred) {
  Schema columns;
  for (size_t found = SIZE_MAX; found != columns.size();) {
    found = columns.size();
    for (const Field& column : inferred) {
      if (std::optional<Field> taken = take_as_inferred(rest, column)) {
        columns.push_back(std::move(*taken));
      }
    }
  }
  return is_end_of_columns(rest) ? std::optional(columns) : std::nullopt;
}

bool is_topic(const bound::Relation& relation) {
  const auto connector = relation.options.find("connector");
  return connector != relation.options.end() && same_name(connector->second, "kafka");
}

}  // namespace

EarlierRun::EarlierRun(const JobSpec& spec) : shows_new_columns_(spec.accepts_changes) {
  const std::string& folder = spec.checkpoint;
  std::filesystem::path path = std::filesystem::path(folder) / "checkpoint.next";
  std::error_code unknown;
  // Whether or not Kafka has committed that one, it has the columns of the last run.
  if (!std::filesystem::is_regular_file(path, unknown)) {
    path.replace_extension();
  }
  exists_ = !folder.empty() && std::filesystem::is_regular_file(path, unknown);
  if (!exists_) {
    return;
  }
  try {
    File file(path, O_RDONLY);
    const runtime::CheckpointSource source = [&](std::span<char> out) { return file.read(out); };
    runtime::CheckpointReader reader(source);
    const runtime::Outline outline = runtime::Outline::read(reader);
    for (const auto& [name, text] : outline.printed) {
      if (name.starts_with("the relation ")) {
        relations_.push_back(text);
      }
    }
  } catch (const Error&) {
    // Restoring it says what is wrong.
    relations_.clear();
  }
}

Schema EarlierRun::keep_columns(const bound::Relation& relation, Schema inferred) {
  const std::string start =
      fmt::format("{} {} (", relation.is_stream ? "STREAM" : "TABLE", relation.name);
  const auto text = std::ranges::find_if(
      relations_, [&](const std::string& each) { return each.starts_with(start); });
  // Types that the script gives are no inference, and a change of them is another query.
  if (text == relations_.end() || !relation.types.empty()) {
    return inferred;
  }
  const std::string listed = text->substr(start.size());
  // What showed a topic's columns may be gone: its messages expire, and its schemas change.
  Schema columns =
      (is_topic(relation) ? read_printed_columns(listed) : columns_in(listed, inferred))
          .value_or(inferred);
  for (Field& column : inferred) {
    if (std::ranges::contains(columns, column.name, &Field::name)) {
      continue;
    }
    if (shows_new_columns_) {
      columns.push_back(std::move(column));
    } else {
      hidden_columns_.push_back(column.name);
    }
  }
  return columns;
}

std::optional<std::string> EarlierRun::hidden_column_in(std::string_view message) const {
  const std::string text = lower_ascii(message);
  const auto found = std::ranges::find_if(hidden_columns_, [&](const std::string& name) {
    return text.contains('"' + lower_ascii(name) + '"');
  });
  return found == hidden_columns_.end() ? std::nullopt : std::optional(*found);
}

}  // namespace tenon::job
