// The functions that make JSON of values, and values of JSON.

#include "common/error.h"
#include "functions/json_values.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

Checked<Text> finished(const Call& call, const char* fault, const std::string& json) {
  if (fault != nullptr) {
    return trap(fault);
  }
  return call.arena().copy(json);
}

Checked<Text> to_json(const Call& call, Datum value) {
  std::string json;
  return finished(call, append_as_json(call, call.type(0), value, json), json);
}

Checked<Text> make_array(const Call& call) {
  std::string json = "[";
  const char* fault = nullptr;
  for (size_t index = 0; index < call.arguments.size() && fault == nullptr; ++index) {
    json += index > 0 ? "," : "";
    fault = append_as_json(call, call.type(index), call.value(index), json);
  }
  return finished(call, fault, json += ']');
}

Checked<Text> make_object(const Call& call) {
  std::string json = "{";
  const char* fault = nullptr;
  for (size_t index = 0; index < call.arguments.size() && fault == nullptr; index += 2) {
    if (!call.value(index)) {
      return trap("a key that is NULL");
    }
    json += index > 0 ? "," : "";
    write_json_string(call.arguments[index].bytes(), json);
    fault = append_as_json(call, call.type(index + 1), call.value(index + 1), json += ':');
  }
  return finished(call, fault, json += '}');
}

void check_pairs(CallSite& site) {
  for (size_t index = 0; index < site.arguments.size(); index += 2) {
    Type& key = site.arguments[index].type;
    if (index + 1 == site.arguments.size() || (key.id != TypeId::Varchar && !key.is_json())) {
      throw Error(ErrorKind::Binder, "json_object takes pairs of a VARCHAR key and a value");
    }
    key = TypeId::Varchar;
  }
}

void acquit_constant_keys(CallSite& site) {
  site.traps = false;
  for (size_t index = 0; index < site.arguments.size(); index += 2) {
    site.traps |= !site.arguments[index].constant;
  }
}

/// As RFC 7386 says. The members that the patch leaves alone come first.
void write_patched(std::optional<JsonNode> target, JsonNode patch, std::string& out) {
  if (!patch.is_object()) {
    write_json(patch, out);
    return;
  }
  const size_t start = (out += '{').size();
  const auto write_key = [&](Text key) {
    write_json_string(key, out += out.size() > start ? "," : "");
    out += ':';
  };
  if (target && target->is_object()) {
    target->for_each([&](Text key, JsonNode value) {
      if (!patch.member(key)) {
        write_key(key);
        write_json(value, out);
      }
    });
  }
  patch.for_each([&](Text key, JsonNode value) {
    if (!value.is_null()) {
      write_key(key);
      write_patched(target ? target->member(key) : std::nullopt, value, out);
    }
  });
  out += '}';
}

/// A patch that is NULL gives NULL, and a patch of NULL gives itself.
Checked<Item> merge_patches(const Call& call) {
  Item result;
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    const Item given = call.value(index);
    std::shared_ptr<void> second_holder;
    const Checked<JsonNode> patch = parsed(call, given ? given->bytes() : "null");
    if (!patch) {
      return trap(patch.error());
    }
    std::string json;
    // As in DuckDB, a patch of what is no object replaces it whole, nulls and all.
    if (result && given && result->bytes().starts_with('{')) {
      write_patched(parse_json(result->bytes(), second_holder).value(), *patch, json);
    } else {
      write_json(*patch, json);
    }
    result = given ? Datum::of_bytes(call.arena().copy(json)) : Item();
  }
  return result;
}

Checked<Item> from_json(const Call& call, Text json) {
  return parsed(call, json).and_then([&](JsonNode root) {
    return call.prepared<JsonReader>()->read(call, root);
  });
}

template <JsonReader::Rules Rules>
void prepare_reader(CallSite& site) {
  site.prepared = std::make_shared<JsonReader>(site.result, Rules);
  site.traps = Rules != JsonReader::Rules::Lenient || !site.arguments[0].type.is_json();
}

}  // namespace

void add_json_making(Table& table) {
  using enum TypeId;
  table.add<to_json>("to_json json_quote array_to_json row_to_json")
      .as({kAnyType}, Json)
      .traps(false)
      .takes_whole();
  table.add<make_array>("json_array").as({}, Json).traps(false);
  table.add<make_array>("json_array")
      .as({kAnyType}, Json)
      .variadic()
      .traps(false)
      .nulls(NullRule::Sees)
      .takes_whole();
  table.add<make_object>("json_object").as({}, Json).traps(false);
  table.add<make_object>("json_object")
      .as({kAnyType}, Json)
      .variadic()
      .nulls(NullRule::Sees)
      .takes_whole()
      .resolve(check_pairs)
      .specialise(acquit_constant_keys);
  for (const TypeId json : {Json, Varchar}) {
    table.add<merge_patches>("json_merge_patch")
        .as({json, Varchar}, Json)
        .variadic()
        .nulls(NullRule::Sees);
    // The binder gives these their type, which the second argument spells.
    table.add<from_json>("from_json json_transform")
        .as({json, Varchar}, kAnyType)
        .specialise(prepare_reader<JsonReader::Rules::Lenient>);
    table.add<from_json>("from_json_strict json_transform_strict")
        .as({json, Varchar}, kAnyType)
        .specialise(prepare_reader<JsonReader::Rules::Strict>);
  }
}

}  // namespace tenon::functions
