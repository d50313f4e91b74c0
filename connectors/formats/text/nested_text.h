#pragma once

#include <optional>
#include <string_view>

#include "common/nested_type.h"
#include "connectors/formats/text/field_parser.h"

namespace tenon::io {

/// Reads a STRUCT, LIST or MAP from JSON, or from DuckDB's text for it: `{'a': [1, NULL]}`,
/// `{k=v}`. The result lies in `arena`.
std::optional<Datum> parse_nested_text(const NestedType& type, std::string_view text,
                                       const Target& target, Arena& arena);

}  // namespace tenon::io
