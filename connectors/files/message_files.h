#pragma once

#include <memory>
#include <string>

#include "connectors/formats/registry/formats.h"
#include "connectors/input.h"

namespace tenon::io {

/// Reads each record of `records`, which are files or a pipe of text, as a message of `format`.
std::unique_ptr<Input> as_messages(std::string relation, std::unique_ptr<Input> records,
                                   const Format& format, MakeDecoder make_decoder);

}  // namespace tenon::io
