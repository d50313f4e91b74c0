#pragma once

#include <cstdint>
#include <string>

#include "common/arena.h"
#include "connectors/formats/avro/definition.h"
#include "connectors/formats/avro/wire.h"

namespace tenon::io::avro {

enum class JsonStyle : uint8_t {
  /// Values are spelled as SQL spells those of their types.
  Sql,
  /// As Kafka Connect writes JSON: logical types stay numbers and bytes, and bytes are base64.
  Connect,
};

/// Members to add to each value of one record, as JSON with a comma after each.
struct Completion {
  const Node* record = nullptr;
  std::string members;
};

/// Reads a value, and appends it as JSON. A union is the value of its branch. Throws Damage.
void append_json(const Node& node, Cursor& in, JsonStyle style, Arena& arena, std::string& out,
                 const Completion& completion = {});

}  // namespace tenon::io::avro
