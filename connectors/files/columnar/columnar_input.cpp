#include "connectors/files/columnar/columnar_input.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/columnar/file_scan.h"
#include "connectors/files/columnar/scan_source.h"

namespace tenon::io {
namespace {

class ColumnarInput final : public Input {
 public:
  explicit ColumnarInput(ColumnarFiles files)
      : files_(std::move(files)), is_live_(std::ranges::any_of(files_.paths, is_pipe)) {}

  Schema infer_columns(bool /*whole*/) override {
    if (!columns_) {
      OpenFile first =
          open_columnar_file(std::make_shared<RawInput>(files_.paths[0]), files_.is_parquet);
      columns_ = first.columns;
      std::erase_if(*columns_, [this](const Field& column) {
        return !files_.op_column.empty() && same_name(column.name, files_.op_column);
      });
      if (is_live_) {
        opened_pipe_ = std::move(first);
      }
    }
    return *columns_;
  }

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    auto scan = std::make_unique<FileScan>(files_, request, std::exchange(opened_pipe_, {}));
    return make_scan_source(std::move(scan), {.is_live = is_live_,
                                              .skip_history = request.skip_history,
                                              .read_ahead = request.threads > 1});
  }

  bool is_live() const override { return is_live_; }

  std::vector<std::string> files() const override {
    std::vector<std::string> paths = files_.paths;
    std::erase(paths, "-");
    return paths;
  }

  std::string describe() override {
    const std::string format = files_.is_parquet ? "parquet" : "arrow";
    const size_t count = files_.paths.size();
    return count == 1 ? format : fmt::format("{}, {} files", format, count);
  }

 private:
  ColumnarFiles files_;
  bool is_live_;
  std::optional<Schema> columns_;
  /// A pipe cannot give its schema twice.
  std::optional<OpenFile> opened_pipe_;
};

}  // namespace

std::unique_ptr<Input> open_columnar_input(const std::string& relation,
                                           std::vector<std::string> paths, std::string_view format,
                                           const std::string& op_column) {
  if (paths.empty()) {
    throw Error(ErrorKind::Io, fmt::format("no file was given for \"{}\"", relation));
  }
  return std::make_unique<ColumnarInput>(
      ColumnarFiles{relation, std::move(paths), format == "parquet", op_column});
}

}  // namespace tenon::io
