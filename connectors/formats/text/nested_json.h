#pragma once

#include <optional>
#include <string_view>

#include "common/nested_type.h"
#include "connectors/formats/text/field_parser.h"

namespace tenon::io {

/// A STRUCT, LIST or MAP from JSON, in `arena`; nothing if `text` is not such a value.
std::optional<Datum> parse_nested_json(const NestedType& type, std::string_view text,
                                       const Target& target, Arena& arena);

}  // namespace tenon::io
