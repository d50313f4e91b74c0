#include "connectors/files/columnar/columnar_input.h"

#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "connectors/files/columnar/file_scan.h"
#include "connectors/files/columnar/scan_source.h"

namespace tenon::io {
namespace {

class ColumnarInput final : public Input {
 public:
  explicit ColumnarInput(ColumnarFiles files) : files_(std::move(files)) {}

  Schema infer_columns(bool /*whole*/) override {
    if (!columns_) {
      OpenRecords first = files_.open(files_.bytes_of(0));
      columns_ = first.columns;
      std::erase_if(*columns_, [this](const Field& column) {
        return !files_.op_column.empty() && same_name(column.name, files_.op_column);
      });
      if (is_live()) {
        opened_pipe_ = std::move(first);
      }
    }
    return *columns_;
  }

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    auto scan = std::make_unique<FileScan>(files_, request, std::exchange(opened_pipe_, {}));
    return make_scan_source(std::move(scan), {.is_live = is_live(),
                                              .skip_history = request.skip_history,
                                              .read_ahead = request.threads > 1});
  }

  bool is_live() const override { return files_.pipe != nullptr; }

  std::vector<std::string> files() const override {
    std::vector<std::string> paths;
    for (const ListedFile& file : files_.list) {
      paths.push_back(file.path);
    }
    std::erase(paths, "-");
    return paths;
  }

  std::string describe() override {
    const std::string format(files_.format->name);
    const size_t count = files_.list.size();
    return count == 1 ? format : fmt::format("{}, {} files", format, count);
  }

 private:
  ColumnarFiles files_;
  std::optional<Schema> columns_;
  /// A pipe cannot give its schema twice.
  std::optional<OpenRecords> opened_pipe_;
};

}  // namespace

std::unique_ptr<Input> open_columnar_files(const std::string& relation, const TextOptions& options,
                                           const Format& format, std::vector<ListedFile> files) {
  return std::make_unique<ColumnarInput>(
      ColumnarFiles{relation, &format, options.op_column, std::move(files)});
}

std::unique_ptr<Input> open_columnar_pipe(const std::string& relation, const TextOptions& options,
                                          const Format& format, std::shared_ptr<Pipe> pipe) {
  return std::make_unique<ColumnarInput>(ColumnarFiles{
      relation, &format, options.op_column, {{.path = options.path}}, std::move(pipe)});
}

}  // namespace tenon::io
