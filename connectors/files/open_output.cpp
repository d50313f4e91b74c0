#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/formats/registry/formats.h"
#include "connectors/kafka/kafka.h"
#include "connectors/output.h"

namespace tenon::io {
namespace {

constexpr auto kExtensions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {".csv", "csv"},
    {".tsv", "tsv"},
    {".ndjson", "ndjson"},
    {".jsonl", "ndjson"},
    {".json", "ndjson"},
    {".parquet", "parquet"},
    {".arrow", "arrow"},
    {".arrows", "arrow"},
    {".feather", "arrow"},
});

/// Takes the compression's extension off `name`.
OutputCompression take_compression(std::string& name) {
  const OutputCompression compression = name.ends_with(".gz")    ? OutputCompression::Gzip
                                        : name.ends_with(".zst") ? OutputCompression::Zstd
                                                                 : OutputCompression::None;
  if (compression != OutputCompression::None) {
    name.erase(name.rfind('.'));
  }
  return compression;
}

/// "" if neither the request nor the name says.
std::string_view choose_format(std::string_view requested, std::string_view name) {
  if (requested.empty()) {
    const auto is_its = [name](const auto& known) { return name.ends_with(known.first); };
    const auto* found = std::ranges::find_if(kExtensions, is_its);
    return found != kExtensions.end() ? found->second : "";
  }
  const std::vector<std::string> formats = {"table", "csv", "tsv", "ndjson", "parquet", "arrow"};
  if (!std::ranges::contains(formats, requested)) {
    throw Error(ErrorKind::Usage,
                fmt::format("the output format '{}' is none of {}", printable(requested),
                            fmt::join(formats, ", ")),
                {}, suggest_name(requested, formats));
  }
  return requested;
}

}  // namespace

std::string output_format(const WriteRequest& request) {
  std::string name = lower_ascii(request.path);
  take_compression(name);
  return std::string(choose_format(request.format, name));
}

std::unique_ptr<Sink> open_output(const WriteRequest& request) {
  if (request.path.contains("://")) {
    return kafka::open_sink(request);
  }
  std::string name = lower_ascii(request.path);
  const OutputCompression compression = take_compression(name);
  const std::string_view format = choose_format(request.format, name);
  const bool is_binary = format == "parquet" || format == "arrow";
  if (is_binary && compression != OutputCompression::None) {
    throw Error(ErrorKind::Usage,
                fmt::format("{}: only text output is compressed with gzip or zstd", request.path));
  }
  if ((is_binary || format == "table") && request.resume_at.value_or(0) > 0) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("{} output cannot be resumed; write CSV or NDJSON", format));
  }

  auto bytes = std::make_unique<ByteWriter>(std::make_unique<OutputFile>(request), compression);
  const OutputFile& file = bytes->file();
  if (format == "table" || (format.empty() && file.is_terminal())) {
    return make_table_sink(std::move(bytes), request);
  }
  if (format == "parquet") {
    return make_parquet_sink(std::move(bytes), request);
  }
  if (format == "arrow") {
    const bool as_stream = !file.is_file() || name.ends_with(".arrows");
    return make_arrow_sink(std::move(bytes), request, as_stream);
  }
  return make_line_sink(std::move(bytes), request,
                        {.is_json = format == "ndjson",
                         .delimiter = format == "tsv" ? '\t' : ',',
                         .escape_formulas = request.escape_formulas});
}

}  // namespace tenon::io
