#pragma once

#include <memory>

#include "connectors/filesystems/filesystem.h"
#include "connectors/filesystems/remote/attempts.h"

namespace tenon::io {

/// `s3://BUCKET/KEY`. A folder is a prefix that some key has. `open` gives the version that
/// `status` or `list` saw last. Nothing of AWS's SDK is started before the first request.
std::unique_ptr<FileSystem> make_s3_filesystem(WantsStop wants_stop);

}  // namespace tenon::io
