#pragma once

#include <memory>
#include <string>

#include "connectors/filesystems/local/pipe.h"
#include "connectors/formats/text/text_options.h"
#include "connectors/input.h"

namespace tenon::io {

/// A pipe of unnamed format. Its first bytes, when they come, show if it is columnar or text.
std::unique_ptr<Input> open_any_pipe(const std::string& relation, TextOptions options,
                                     std::shared_ptr<Pipe> pipe);

}  // namespace tenon::io
