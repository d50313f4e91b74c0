#include "connectors/files/folder/folder_layout.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/files.h"
#include "connectors/files/folder/partition_name.h"

namespace tenon::io {
namespace {

bool can_be_a_folder(const std::string& path) {
  return !path.empty() && path != "-" && !looks_like_url(path);
}

}  // namespace

FolderLayout::FolderLayout(const WriteRequest& request, const FolderOptions& options)
    : path_(without_last_slashes(request.path)), columns_(request.columns) {
  if (!can_be_a_folder(request.path)) {
    throw Error(ErrorKind::Usage,
                "--partition-by, --roll-size, --roll-age and --append need a folder as --output");
  }
  choose_format(request);
  for (const std::string& name : options.partition_by) {
    add_key(name);
  }
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (!std::ranges::contains(keys_, column)) {
      stored_.push_back(column);
    }
  }
  if (stored_.empty()) {
    throw Error(ErrorKind::Usage, "--partition-by names every column, so the files would have none",
                {}, "select one more column");
  }
}

void FolderLayout::choose_format(const WriteRequest& request) {
  const std::string_view named = file_output_format(request);
  format_ = named.empty() ? &usual_output_format(false) : format_named(named);
  if (format_->extensions.empty()) {
    throw Error(ErrorKind::Usage, fmt::format("a folder cannot hold --format {}", format_->name),
                {}, "write csv, tsv, ndjson, parquet or arrow");
  }
  check_compression(path_, *format_);
  const std::string name = lower_ascii(path_);
  const bool is_compressed = compression_of_path(name) != OutputCompression::None;
  const size_t plain_size = is_compressed ? name.rfind('.') : name.size();
  // A format has several extensions, and the folder's name may say which is wanted.
  const auto own = std::ranges::find_if(format_->extensions, [&](std::string_view extension) {
    return name.substr(0, plain_size).ends_with(extension);
  });
  extension_ = own != format_->extensions.end() ? *own : format_->extensions.front();
  extension_ += name.substr(plain_size);
}

void FolderLayout::add_key(const std::string& name) {
  const auto refuse = [&](std::string_view problem, std::string hint = {}) {
    return Error(ErrorKind::Usage,
                 fmt::format("--partition-by names \"{}\"{}", printable(name), problem), {},
                 std::move(hint));
  };
  const auto is_it = [&](const Field& column) { return same_name(column.name, name); };
  const auto found = std::ranges::find_if(columns_, is_it);
  if (found == columns_.end()) {
    const auto names =
        columns_ | std::views::transform(&Field::name) | std::ranges::to<std::vector>();
    throw refuse(", which is no column of the result", suggest_name(name, names));
  }
  if (std::ranges::count_if(columns_, is_it) > 1) {
    throw refuse(", and the result has several columns of that name", "rename the others with AS");
  }
  if (found->type.nested) {
    throw refuse(fmt::format(", which is {}", found->type.name()),
                 "partition by a part of it, or cast it to VARCHAR");
  }
  const size_t place = found - columns_.begin();
  if (std::ranges::contains(keys_, place)) {
    throw refuse(" twice");
  }
  keys_.push_back(place);
}

Schema FolderLayout::stored_columns() const {
  const auto column_at = [this](size_t place) { return columns_[place]; };
  return stored_ | std::views::transform(column_at) | std::ranges::to<Schema>();
}

std::string FolderLayout::partition_of(const Batch& batch, size_t row) const {
  std::string folders;
  for (const size_t key : keys_) {
    folders += partition_name(columns_[key], batch.columns[key].datum_at(row)) + '/';
  }
  return folders;
}

std::string FolderLayout::example_path() const {
  std::string path = path_ + '/';
  for (const size_t key : keys_) {
    path += partition_name({columns_[key].name, TypeId::Varchar}, Datum::of_bytes("0")) + '/';
  }
  return path + "part-0" + extension_;
}

std::string FolderLayout::describe() const {
  std::string text = fmt::format("folder of {} files", extension_);
  for (const size_t key : keys_) {
    text += (key == keys_.front() ? " by " : ", ") + json_quoted(columns_[key].name);
  }
  return text;
}

}  // namespace tenon::io
