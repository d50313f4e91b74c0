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

std::vector<std::string> expand_glob(const std::string& pattern) {
  std::vector<std::string> paths;
  for (ListedFile& file : filesystem_of(pattern).list(pattern)) {
    paths.push_back(std::move(file.path));
  }
  return paths;
}

}  // namespace tenon::io
