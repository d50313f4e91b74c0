#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/files.h"
#include "connectors/filesystems/registry/filesystems.h"
#include "connectors/formats/registry/formats.h"

namespace tenon::io {
namespace {

/// Null if neither the request nor its path says.
const Format* choose_format(const WriteRequest& request) {
  if (request.format.empty()) {
    const Format* format = format_of_path(without_last_slashes(request.path));
    return format != nullptr && format->writing.open != nullptr ? format : nullptr;
  }
  std::vector<std::string> names;
  for (const Format& format : all_formats()) {
    if (format.writing.open != nullptr) {
      names.emplace_back(format.name);
    }
  }
  if (!std::ranges::contains(names, request.format)) {
    throw Error(ErrorKind::Usage,
                fmt::format("the output format '{}' is none of {}", printable(request.format),
                            fmt::join(names, ", ")),
                {}, suggest_name(request.format, names));
  }
  return format_named(request.format);
}

void check_request(const WriteRequest& request, const Format& format) {
  check_compression(request.path, format);
  if (!format.writing.may_be_resumed && request.resume_at.value_or(0) > 0) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("{} output cannot be resumed; write CSV or NDJSON", format.name));
  }
}

}  // namespace

void check_compression(std::string_view path, const Format& format) {
  if (!format.writing.may_be_compressed && compression_of_path(path) != OutputCompression::None) {
    throw Error(ErrorKind::Usage,
                fmt::format("{}: only text output is compressed with gzip or zstd", path));
  }
}

std::string_view without_last_slashes(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) {
    path.remove_suffix(1);
  }
  return path;
}

std::string_view file_output_format(const WriteRequest& request) {
  const Format* format = choose_format(request);
  return format != nullptr ? format->name : "";
}

std::unique_ptr<Sink> open_file_output(const WriteRequest& request) {
  const Format* chosen = choose_format(request);
  if (chosen != nullptr) {
    check_request(request, *chosen);
  }
  auto bytes = std::make_unique<ByteWriter>(filesystem_of(request.path).create(request),
                                            compression_of_path(request.path));
  const Format& format =
      chosen != nullptr ? *chosen : usual_output_format(bytes->file().is_terminal());
  return format.writing.open(std::move(bytes), request);
}

}  // namespace tenon::io
