// The functions that look into JSON.

#include <algorithm>
#include <array>
#include <utility>

#include "common/error.h"
#include "common/names.h"
#include "common/text/json_shapes.h"
#include "common/text/scanner.h"
#include "functions/json/path.h"
#include "functions/json_values.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

/// What a function gives for the value that a path finds.
using Reading = Item (*)(const Call& call, JsonNode node);

Item read_json(const Call& call, JsonNode node) {
  return Datum::of_bytes(json_of(call, node));
}

Item read_scalar_json(const Call& call, JsonNode node) {
  return node.is_null() || node.is_array() || node.is_object() ? Item() : read_json(call, node);
}

Item read_presence(const Call& /*call*/, JsonNode /*node*/) {
  return Datum::of(true);
}

Item read_kind(const Call& /*call*/, JsonNode node) {
  // In the order of JsonNode::Kind.
  constexpr std::array<Text, 9> kNames = {"NULL",   "BOOLEAN", "BIGINT", "UBIGINT", "DOUBLE",
                                          "DOUBLE", "VARCHAR", "ARRAY",  "OBJECT"};
  return Datum::of_bytes(kNames[std::to_underlying(node.kind())]);
}

Item read_length(const Call& /*call*/, JsonNode node) {
  return Datum::of<uint64_t>(node.is_array() ? node.size() : 0);
}

Item read_keys(const Call& call, JsonNode node) {
  static const Type kTexts = list_type(TypeId::Varchar);
  const std::span<Item> keys = new_items(node.is_object() ? node.size() : 0, call.arena());
  size_t count = 0;
  if (node.is_object()) {
    node.for_each([&](Text key, JsonNode /*value*/) { keys[count++] = Datum::of_bytes(key); });
  }
  return Datum::of_bytes(encode_nested(*kTexts.nested, keys, call.arena()));
}

/// The paths of a call, if they are constant.
struct Paths {
  std::vector<JsonPath> all;
  bool is_list = false;
  /// For a list of paths, or for a wildcard.
  bool gives_list = is_list || all[0].has_wildcard();
};

JsonPath constant_path(Text text) {
  Checked<JsonPath> path = JsonPath::parse(text, true);
  if (!path) {
    throw Error(
        Text(path.error()) == JsonPath::kRecursive ? ErrorKind::Unsupported : ErrorKind::Binder,
        "'" + printable(text) + "' is " + path.error(), {},
        "write a key, a path such as $.items[0].sku, or a pointer such as /items/0/sku");
  }
  return std::move(*path);
}

Paths listed_paths(const Argument& list) {
  if (!list.constant || element_of(list.type).id != TypeId::Varchar) {
    throw Error(ErrorKind::Binder, "a list of JSON paths must be constant text");
  }
  Paths paths{.is_list = true};
  const Items texts(list.type, list.constant->datum());
  for (size_t index = 0; index < texts.size(); ++index) {
    if (!texts[index] ||
        paths.all.emplace_back(constant_path(texts[index]->bytes())).has_wildcard()) {
      throw Error(ErrorKind::Binder, "a list of JSON paths can hold no NULL and no wildcard");
    }
  }
  return paths;
}

std::optional<Paths> paths_of(const CallSite& site) {
  if (site.arguments.size() == 1) {
    return Paths{{JsonPath()}};
  }
  const Argument& path = site.arguments[1];
  if (is_list(path.type)) {
    return listed_paths(path);
  }
  return path.constant.transform([&](const Value& value) {
    return Paths{{path.type.is_bytes() ? constant_path(value.datum().bytes())
                                       : JsonPath::of_index(value.datum().as<int64_t>())}};
  });
}

template <Reading Read>
void resolve_paths(CallSite& site) {
  if (Read == read_keys) {
    site.result = list_type(TypeId::Varchar);
  }
  if (const std::optional<Paths> paths = paths_of(site); paths && paths->gives_list) {
    site.result = list_type(site.result);
  }
}

void prepare_paths(CallSite& site) {
  if (std::optional<Paths> paths = paths_of(site)) {
    site.prepared = std::make_shared<Paths>(std::move(*paths));
    // A cast has checked it, or the reader of its file.
    site.traps = !site.arguments[0].type.is_json();
  }
}

template <Reading Read>
Item read_nothing() {
  return Read == read_presence ? Datum::of(false) : Item();
}

template <Reading Read>
Item read_at(const Call& call, const JsonPath& path, JsonNode root) {
  const std::optional<JsonNode> node = path.find(root);
  return node ? Read(call, *node) : read_nothing<Read>();
}

template <Reading Read>
Item read_each(const Call& call, const Paths& paths, JsonNode root) {
  std::vector<JsonNode> nodes;
  if (!paths.is_list) {
    paths.all[0].collect(root, nodes);
  }
  const std::span<Item> items =
      new_items(paths.is_list ? paths.all.size() : nodes.size(), call.arena());
  for (size_t index = 0; index < items.size(); ++index) {
    items[index] =
        paths.is_list ? read_at<Read>(call, paths.all[index], root) : Read(call, nodes[index]);
  }
  return Datum::of_bytes(result_of(call, items));
}

/// A string without escapes and a whole number are their own text.
template <Reading Read>
Item read_written(const Call& call, Text scalar) {
  if (Read == text_of && scalar[0] == '"' && !scalar.contains('\\')) {
    return Datum::of_bytes(scalar.substr(1, scalar.size() - 2));
  }
  if ((Read == text_of || Read == read_json) && std::ranges::all_of(scalar, is_digit)) {
    return Datum::of_bytes(scalar);
  }
  return Read(call, parsed(call, scalar).value());
}

template <Reading Read>
Checked<Item> read_paths(const Call& call, Text json) {
  const auto* const paths = call.prepared<Paths>();
  JsonShapes& shapes = JsonShapes::of_this_thread();
  const bool has_one_path = paths != nullptr && !paths->gives_list;
  JsonShape* const shape = has_one_path ? shapes.match(json) : nullptr;
  const int32_t place = shape != nullptr ? paths->all[0].find_in(*shape) : JsonPath::kContainer;
  if (place != JsonPath::kContainer) {
    return place == JsonPath::kNothing ? read_nothing<Read>()
                                       : read_written<Read>(call, shapes.scalar(json, place));
  }
  const Checked<JsonNode> root = parsed(call, json);
  if (!root) {
    return trap(root.error());
  }
  if (has_one_path && shape == nullptr) {
    shapes.learn(json);
  }
  if (paths != nullptr) {
    return paths->gives_list ? read_each<Read>(call, *paths, *root)
                             : read_at<Read>(call, paths->all[0], *root);
  }
  const Datum given = call.arguments[1];
  const Checked<JsonPath> path = call.type(1).is_bytes() ? JsonPath::parse(given.bytes(), false)
                                                         : JsonPath::of_index(given.as<int64_t>());
  if (!path || path->has_wildcard()) {
    return trap(path ? "a wildcard in a JSON path that is not constant" : path.error());
  }
  return read_at<Read>(call, *path, *root);
}

/// JSON that is too deep to tell stops its row all the same.
Checked<bool> is_valid(const Call& call, Text json) {
  const Checked<JsonNode> root = parsed(call, json);
  if (!root && Text(root.error()) == kDeepJson) {
    return trap(kDeepJson);
  }
  return root.has_value();
}

std::string json_text(JsonNode node) {
  std::string json;
  write_json(node, json);
  return json;
}

/// Whether `whole` has all that `part` has, in any order.
bool covers(JsonNode whole, JsonNode part) {
  if (whole.kind() != part.kind()) {
    return false;
  }
  if (!part.is_array() && !part.is_object()) {
    return json_text(whole) == json_text(part);
  }
  const bool has_all = part.all_of([&](Text key, JsonNode wanted) {
    if (part.is_object()) {
      const std::optional<JsonNode> member = whole.member(key);
      return member && covers(*member, wanted);
    }
    return !whole.all_of([&](Text /*key*/, JsonNode own) { return !covers(own, wanted); });
  });
  // An object covers itself even if it repeats a key.
  return has_all ||
         (part.is_object() && whole.size() == part.size() && json_text(whole) == json_text(part));
}

bool covers_within(JsonNode whole, JsonNode part) {
  return covers(whole, part) ||
         !whole.all_of([&](Text /*key*/, JsonNode own) { return !covers_within(own, part); });
}

Checked<bool> json_contains(const Call& call, Text json, Text sought) {
  std::shared_ptr<void> second_holder;
  const Checked<JsonNode> whole = parsed(call, json);
  const Checked<JsonNode> part = whole ? parse_json(sought, second_holder) : whole;
  return part.transform([&](JsonNode node) { return covers_within(*whole, node); });
}

template <Reading Read>
void add_reading(Table& table, std::string_view names, TypeId result,
                 bool path_is_optional = false) {
  const auto add = [&](TypeList parameters) {
    table.add<read_paths<Read>>(names)
        .as(parameters, result)
        .resolve(resolve_paths<Read>)
        .specialise(prepare_paths);
  };
  for (const TypeId json : {TypeId::Json, TypeId::Varchar}) {
    if (path_is_optional) {
      add({json});
    } else {
      add({json, TypeId::BigInt});
    }
    add({json, TypeId::Varchar});
    add({json, TypeId::AnyList});
  }
}

}  // namespace

void add_json_reading(Table& table) {
  using enum TypeId;
  add_reading<read_json>(table, "json_extract json_extract_path ->", Json);
  add_reading<text_of>(table, "json_extract_string json_extract_path_text ->>", Varchar);
  add_reading<read_scalar_json>(table, "json_value", Varchar);
  add_reading<read_presence>(table, "json_exists", Boolean);
  add_reading<read_kind>(table, "json_type", Varchar, true);
  add_reading<read_length>(table, "json_array_length", UBigInt, true);
  add_reading<read_keys>(table, "json_keys", AnyList, true);
  for (const TypeId json : {Json, Varchar}) {
    table.add<is_valid>("json_valid").as({json}, Boolean).traps(false);
    table.add<json_contains>("json_contains").as({json, Varchar}, Boolean);
  }
}

}  // namespace tenon::functions
