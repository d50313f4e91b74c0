#pragma once

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// The files, FIFOs and devices of this machine. `-` is standard input or output.
const FileSystem& local_filesystem();

}  // namespace tenon::io
