#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// What stands before `://`; empty for a plain path.
std::string_view scheme_of(std::string_view path);

/// Whether it is a URL that a filesystem can write to, and that holds no secret.
bool is_remote_output(std::string_view path);

/// That of the path's scheme, or else the local one.
const FileSystem& filesystem_of(std::string_view path);

/// The filesystem of one input, whose paths may have any schemes. It replaces each path with the
/// name that may be shown and saved, and alone knows the rest. A request that a stop breaks off
/// throws runtime::Cancelled.
std::shared_ptr<const FileSystem> mount(std::vector<std::string>& paths,
                                        const std::function<bool()>& wants_stop);

/// As FileSystem::meaning_of.
std::string pattern_of(const std::string& path);

}  // namespace tenon::io
