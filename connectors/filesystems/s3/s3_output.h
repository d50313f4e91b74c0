#pragma once

#include <memory>

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// An object that appears at `commit`. A request for a file that grows is refused.
std::unique_ptr<WritableFile> create_s3_object(const WriteRequest& request);

}  // namespace tenon::io
