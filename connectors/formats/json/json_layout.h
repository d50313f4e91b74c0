#pragma once

#include <memory>

#include "connectors/formats/text/chunk.h"

namespace tenon::io {

/// Tells JSON lines from an array, and from objects that span lines. Null if more text is needed.
std::shared_ptr<const Layout> sniff_json(const Sample& sample);

}  // namespace tenon::io
