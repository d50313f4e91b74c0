#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// What stands before `://`; empty for a plain path.
std::string_view scheme_of(std::string_view path);

/// Null if no filesystem has the scheme.
const FileSystem* find_filesystem(std::string_view scheme);

/// That of the path's scheme, or else the local one.
const FileSystem& filesystem_of(std::string_view path);

/// The paths of FileSystem::list.
std::vector<std::string> expand_glob(const std::string& pattern);

}  // namespace tenon::io
