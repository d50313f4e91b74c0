#pragma once

#include <memory>

#include "connectors/filesystems/filesystem.h"
#include "connectors/filesystems/remote/attempts.h"

namespace tenon::io {

/// Each `http://` or `https://` URL is one file, which can only be read. There are no folders and
/// no wildcards. `open` gives the version that `status` or `list` saw last.
std::unique_ptr<FileSystem> make_http_filesystem(WantsStop wants_stop);

}  // namespace tenon::io
