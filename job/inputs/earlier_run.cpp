#include "job/inputs/earlier_run.h"

#include <array>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>

#include "common/nested_type.h"
#include "job/files/files.h"
#include "runtime/checkpoint/container.h"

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

/// Nothing unless the columns that `rest` lists are all among the inferred ones.
std::optional<Schema> columns_in(std::string_view rest, const Schema& inferred) {
  constexpr std::array kGuessed = {TypeId::Varchar,   TypeId::Boolean,     TypeId::BigInt,
                                   TypeId::Double,    TypeId::Date,        TypeId::Uuid,
                                   TypeId::Timestamp, TypeId::TimestampTz, TypeId::TimestampNs,
                                   TypeId::LooseJson};
  Schema columns;
  for (Field column : inferred) {
    bool is_found = take_column(rest, column);
    if (!is_found) {
      column.type = map_leaves(column.type, as_first_released);
      is_found = take_column(rest, column);
    }
    for (size_t i = 0; !is_found && i < kGuessed.size(); ++i) {
      column.type = kGuessed[i];
      is_found = take_column(rest, column);
    }
    if (is_found) {
      columns.push_back(std::move(column));
    }
  }
  const bool is_whole =
      rest.starts_with(')') || rest.starts_with("PRIMARY KEY ") || rest.starts_with("WATERMARK ");
  return is_whole ? std::optional(columns) : std::nullopt;
}

}  // namespace

EarlierRun::EarlierRun(const std::string& folder) {
  const std::filesystem::path path = std::filesystem::path(folder) / "checkpoint";
  std::error_code unknown;
  exists_ = !folder.empty() && std::filesystem::is_regular_file(path, unknown);
  if (!exists_) {
    return;
  }
  try {
    File file(path, O_RDONLY);
    const runtime::CheckpointSource source = [&](std::span<char> out) { return file.read(out); };
    runtime::CheckpointReader reader(source);
    for (auto count = reader.number<uint32_t>(); count > 0; --count) {
      const bool is_relation = reader.text().starts_with("the relation ");
      if (std::string text = reader.text(); is_relation) {
        relations_.push_back(std::move(text));
      }
    }
  } catch (const Error&) {
    // Restoring it says what is wrong.
    relations_.clear();
  }
}

Schema EarlierRun::keep_columns(const bound::Relation& relation, Schema inferred) const {
  const std::string start =
      fmt::format("{} {} (", relation.is_stream ? "STREAM" : "TABLE", relation.name);
  for (const std::string_view text : relations_) {
    // Types that the script gives are no inference, and a change of them is another query.
    if (text.starts_with(start) && relation.types.empty()) {
      return columns_in(text.substr(start.size()), inferred).value_or(inferred);
    }
  }
  return inferred;
}

}  // namespace tenon::job
