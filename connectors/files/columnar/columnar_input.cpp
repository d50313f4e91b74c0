#include "connectors/files/columnar/columnar_input.h"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "common/arrow/widening.h"
#include "common/error.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "connectors/files/columnar/file_scan.h"
#include "connectors/files/columnar/nanoseconds.h"
#include "connectors/files/columnar/scan_source.h"

namespace tenon::io {
namespace {

bool has_no_values(const Field& column) {
  return column.type.nested && column.type.nested->format == "n";
}

/// The type of a column that one file has as `one`, and another as `other`.
Type wider_of(const Type& one, const Type& other) {
  if (one == other || one.nested || other.nested) {
    return one;
  }
  if (widens(one, other) || widens(other, one)) {
    return widens(one, other) ? other : one;
  }
  if (one.is_numeric() && other.is_numeric()) {
    return one.is_floating() || other.is_floating()
               ? Type(TypeId::Double)
               : Type::decimal(38, std::max(one.scale, other.scale));
  }
  return one.is_timestamp() && other.is_timestamp() ? TypeId::TimestampTz : TypeId::Varchar;
}

void merge(Schema& columns, const Schema& more, bool unites) {
  for (const Field& column : more) {
    const auto own = std::ranges::find_if(
        columns, [&](const Field& each) { return same_name(each.name, column.name); });
    if (own == columns.end()) {
      if (unites) {
        columns.push_back(column);
      }
    } else if (has_no_values(*own)) {
      own->type = column.type;
    } else if (unites) {
      own->type = wider_of(own->type, column.type);
    }
  }
}

class ColumnarInput final : public Input {
 public:
  explicit ColumnarInput(ColumnarFiles files) : files_(std::move(files)) {
    const TextOptions& options = files_.options;
    if (!options.names.empty() || !options.types.empty() || options.all_varchar) {
      throw Error(ErrorKind::Usage,
                  fmt::format("{} is {}, which takes none of columns, types, names and all_varchar",
                              printable(files_.relation), files_.format->name),
                  {}, "declare its columns with CREATE TABLE");
    }
  }

  Schema infer_columns(bool /*whole*/) override {
    if (!columns_) {
      columns_ = find_columns();
      std::erase_if(*columns_, [&op = files_.options.op_column](const Field& column) {
        return !op.empty() && same_name(column.name, op);
      });
    }
    return *columns_;
  }

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    auto scan = std::make_unique<FileScan>(files_, request, std::exchange(opened_pipe_, {}));
    return make_scan_source(std::move(scan), {.is_live = is_live(),
                                              .follow = request.follow && !is_live(),
                                              .skip_history = request.skip_history,
                                              .read_ahead = request.threads > 1});
  }

  /// The other files are taken to be as dense as the first.
  std::optional<uint64_t> guess_rows(size_t columns) override {
    if (is_live() || files_.list.empty()) {
      return std::nullopt;
    }
    const OpenRecords first = files_.open(files_.bytes_of(files_.list.front()));
    const std::optional<uint64_t> rows = first.records->rows();
    return rows ? static_cast<uint64_t>(UInt128{*rows} * total_bytes(files_.list) /
                                        std::max<uint64_t>(first.bytes.size, 1))
                : rows_by_size(files_.list, columns);
  }

  bool uses_bounds() const override { return true; }
  bool is_live() const override { return files_.pipe != nullptr; }

  std::vector<std::string> files() const override {
    std::vector<std::string> paths(files_.list.size());
    std::ranges::transform(files_.list, paths.begin(), &ListedFile::path);
    std::erase(paths, "-");
    return paths;
  }

  std::string describe() override {
    const std::string format(files_.format->name);
    const size_t count = files_.list.size();
    return count == 1 ? format : fmt::format("{}, {} files", format, count);
  }

 private:
  Schema find_columns() {
    if (files_.list.empty()) {
      return {};
    }
    OpenRecords first = files_.open(files_.bytes_of(files_.list.front()));
    Schema columns = first.columns;
    if (is_live()) {
      opened_pipe_ = std::move(first);
    }
    const bool unites = files_.options.union_by_name;
    for (const ListedFile& file : std::span(files_.list).subspan(1)) {
      if (unites || std::ranges::any_of(columns, has_no_values)) {
        merge(columns, files_.open(files_.bytes_of(file)).columns, unites);
      }
    }
    const auto has_times = [](const Field& column) {
      return has_part(column.type, &Type::is_timestamp);
    };
    if (!is_live() && std::ranges::any_of(columns, has_times)) {
      find_nanoseconds(files_, columns);
    }
    return columns;
  }

  ColumnarFiles files_;
  std::optional<Schema> columns_;
  /// A pipe cannot give its schema twice.
  std::optional<OpenRecords> opened_pipe_;
};

}  // namespace

std::unique_ptr<Input> open_columnar_files(const std::string& relation, const TextOptions& options,
                                           const Format& format, FileSet set,
                                           std::vector<ListedFile> files) {
  return std::make_unique<ColumnarInput>(
      ColumnarFiles{relation, &format, options, std::move(set), std::move(files)});
}

std::unique_ptr<Input> open_columnar_pipe(const std::string& relation, const TextOptions& options,
                                          const Format& format, std::shared_ptr<Pipe> pipe) {
  return std::make_unique<ColumnarInput>(ColumnarFiles{
      relation, &format, options, std::nullopt, {{.path = options.path}}, std::move(pipe)});
}

}  // namespace tenon::io
