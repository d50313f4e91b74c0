#pragma once

#include <memory>

#include "connectors/filesystems/filesystem.h"
#include "connectors/filesystems/remote/remote_object.h"

namespace tenon::io {

/// Reads the object with few and large requests, however small the reads are.
std::shared_ptr<const ReadableFile> open_remote_file(std::shared_ptr<RemoteObject> object);

}  // namespace tenon::io
