#pragma once

#include <string>
#include <vector>

#include "common/text/json_node.h"
#include "functions/casts.h"
#include "functions/items.h"

/// SQL's values to and from JSON.
namespace tenon::functions {

inline Checked<JsonNode> parsed(const Call& call, Text json) {
  return parse_json(json, call.context.long_json);
}

/// The node as JSON, and as `->>` gives it.
Text json_of(const Call& call, JsonNode node);
Item text_of(const Call& call, JsonNode node);

/// Appends what to_json gives. Gives null, or the reason why JSON within the value is not sound.
const char* append_as_json(const Call& call, const Type& type, Item value, std::string& out);

/// Makes values of one type of JSON.
class JsonReader {
 public:
  enum class Rules : uint8_t {
    Lenient,  ///< from_json: what does not fit is NULL.
    Strict,   ///< from_json_strict: it traps, as a missing key does.
    Cast,     ///< An unknown key traps too.
    TryCast,  ///< Strings are read as strictly as by a cast, but what does not fit is NULL.
  };

  JsonReader(const Type& type, Rules rules);

  Checked<Item> read(const Call& call, JsonNode node) const;

 private:
  Checked<Item> misfit(const char* reason) const;
  Checked<Item> read_list(const Call& call, JsonNode node) const;
  Checked<Item> read_struct(const Call& call, JsonNode node) const;
  Item read_scalar(const Call& call, JsonNode node) const;

  Type type_;
  Rules rules_;
  std::vector<JsonReader> children_;
  /// From BOOLEAN, BIGINT, UBIGINT and DOUBLE, if the type is a number or a BOOLEAN.
  std::vector<Caster> casts_;
};

}  // namespace tenon::functions
