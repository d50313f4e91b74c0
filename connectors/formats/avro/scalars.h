#pragma once

#include <cstddef>
#include <string_view>

#include "common/arena.h"
#include "common/value.h"
#include "connectors/formats/avro/definition.h"
#include "connectors/formats/avro/wire.h"

/// Each of these throws Damage.
namespace tenon::io::avro {

std::string_view read_string(Cursor& in);

/// A value of `scalar_type(node)`. Bytes point into the data, the schema or the arena.
Datum read_scalar(const Node& node, Cursor& in, Arena& arena);
/// The same without regard to its logical type.
Datum read_plain(const Node& node, Cursor& in);

/// Passes over a value of any type.
void skip_value(const Node& node, Cursor& in, size_t depth = 0);

}  // namespace tenon::io::avro
