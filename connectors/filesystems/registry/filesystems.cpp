#include "connectors/filesystems/registry/filesystems.h"

#include <algorithm>
#include <array>

#include "connectors/filesystems/local/local_filesystem.h"

namespace tenon::io {
namespace {

struct Row {
  std::string_view scheme;
  const FileSystem& (*instance)();
};

constexpr std::array kFileSystems = {
    Row{"", local_filesystem},
};

}  // namespace

std::string_view scheme_of(std::string_view path) {
  const size_t end = path.find("://");
  return path.substr(0, end == std::string_view::npos ? 0 : end);
}

const FileSystem* find_filesystem(std::string_view scheme) {
  const auto* row = std::ranges::find(kFileSystems, scheme, &Row::scheme);
  return row == kFileSystems.end() ? nullptr : &row->instance();
}

const FileSystem& filesystem_of(std::string_view path) {
  const FileSystem* found = find_filesystem(scheme_of(path));
  return found != nullptr ? *found : local_filesystem();
}

std::string pattern_of(const std::string& path) {
  const std::optional<FileStatus> status = filesystem_of(path).status(path);
  if (!status) {
    return path;
  }
  const char* const within = path.ends_with('/') ? "**" : "/**";
  return literal_pattern(path) + (status->directory ? within : "");
}

}  // namespace tenon::io
