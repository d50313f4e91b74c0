#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/files/sets/file_set.h"
#include "connectors/filesystems/local/pipe.h"
#include "connectors/formats/text/text_options.h"
#include "connectors/input.h"

namespace tenon::io {

/// Text in the regular `files` of a set.
std::unique_ptr<Input> open_text_files(std::string relation, TextOptions options, FileSet set,
                                       std::vector<ListedFile> files);

/// Text from standard input or a FIFO.
std::unique_ptr<Input> open_text_pipe(std::string relation, TextOptions options,
                                      std::shared_ptr<Pipe> pipe);

}  // namespace tenon::io
