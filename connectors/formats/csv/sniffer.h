#pragma once

#include <optional>

#include "connectors/formats/csv/dialect.h"
#include "connectors/formats/text/chunk.h"

namespace tenon::io {

/// Detects whatever the options leave open; nothing if that takes more text. Where the text can be
/// read in two ways, throws error[input] naming the option that settles it.
///
/// `usual_delimiter` is the one that the file's name suggests.
std::optional<Dialect> sniff_dialect(const Sample& sample, char usual_delimiter);

}  // namespace tenon::io
