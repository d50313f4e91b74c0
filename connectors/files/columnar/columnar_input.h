#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/files/sets/file_set.h"
#include "connectors/filesystems/local/pipe.h"
#include "connectors/formats/registry/formats.h"
#include "connectors/input.h"

namespace tenon::io {

/// Files of a columnar format, one after another. Options of text mean nothing to them.
std::unique_ptr<Input> open_columnar_files(const std::string& relation, const TextOptions& options,
                                           const Format& format, FileSet set,
                                           std::vector<ListedFile> files);

/// The same from standard input or a FIFO.
std::unique_ptr<Input> open_columnar_pipe(const std::string& relation, const TextOptions& options,
                                          const Format& format, std::shared_ptr<Pipe> pipe);

}  // namespace tenon::io
