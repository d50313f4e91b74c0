#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/text/json_node.h"

namespace tenon::io::avro {

/// Empty if there is no such member, or it is no string.
inline std::string string_at(JsonNode object, std::string_view name) {
  const std::optional<JsonNode> value = object.member(name);
  return value && value->kind() == JsonNode::Kind::String ? std::string(value->text()) : "";
}

inline std::optional<int64_t> whole_number(JsonNode json) {
  const bool fits = json.kind() == JsonNode::Kind::Signed ||
                    (json.kind() == JsonNode::Kind::Unsigned && json.number<int64_t>() >= 0);
  return fits ? std::optional(json.number<int64_t>()) : std::nullopt;
}

}  // namespace tenon::io::avro
