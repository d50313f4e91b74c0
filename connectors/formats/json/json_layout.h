#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "connectors/formats/text/chunk.h"

namespace tenon::io {

/// Whether `text` begins with an object or an array of them; nothing if it is too short to tell.
std::optional<bool> begins_as_json(std::string_view text, bool ended);

/// Whether `text` is an object, and ends where that does.
bool is_closed_object(std::string_view text);

/// Tells JSON lines from an array, and from objects that span lines. Null if more text is needed.
std::shared_ptr<const Layout> sniff_json(const Sample& sample);

}  // namespace tenon::io
