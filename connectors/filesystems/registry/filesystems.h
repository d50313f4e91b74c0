#pragma once

#include <string>
#include <string_view>

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// What stands before `://`; empty for a plain path.
std::string_view scheme_of(std::string_view path);

/// Null if no filesystem has the scheme.
const FileSystem* find_filesystem(std::string_view scheme);

/// That of the path's scheme, or else the local one.
const FileSystem& filesystem_of(std::string_view path);

/// The pattern of the files that `path` names: a file itself, all within a folder, or else what
/// it matches as a glob.
std::string pattern_of(const std::string& path);

}  // namespace tenon::io
