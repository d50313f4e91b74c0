#pragma once

#include <memory>

#include "connectors/formats/text/chunk.h"

namespace tenon::io {

/// Null if more text is needed. `usual_delimiter` is the one that the file's name suggests.
std::shared_ptr<const Layout> sniff_csv(const Sample& sample, char usual_delimiter);

}  // namespace tenon::io
