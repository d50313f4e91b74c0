#pragma once

#include <string>

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// As FileSystem::list. glob(3) has no `**`, and keeps quiet about much that it cannot read.
Listing list_local_files(const std::string& pattern);

/// Whether a file made at `path` would be listed. Both are absolute.
bool would_be_listed(const std::string& pattern, const std::string& path);

}  // namespace tenon::io
