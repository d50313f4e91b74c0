#include "functions/json_values.h"

#include <algorithm>
#include <utility>

#include "common/text/convert.h"
#include "common/text/numbers.h"
#include "common/text/scanner.h"

namespace tenon::functions {
namespace {

using Kind = JsonNode::Kind;

/// DuckDB writes a DECIMAL of up to so many digits as a DOUBLE.
constexpr int kWidestAsDouble = 15;

const char* append_container(const Call& call, const Type& type, Datum value, std::string& out) {
  const NestedType& nested = *type.nested;
  const Items items(type, value);
  out += is_list(type) ? '[' : '{';
  for (size_t index = 0; index < items.size(); ++index) {
    out += index > 0 ? "," : "";
    if (is_map(type)) {
      write_json_string(format_value(nested.item_type(0), items[index++].value_or(Datum{})), out);
    } else if (is_struct(type)) {
      write_json_string(nested.children[index].name, out);
    }
    out += is_list(type) ? "" : ":";
    if (const char* fault = append_as_json(call, nested.item_type(index), items[index], out)) {
      return fault;
    }
  }
  out += is_list(type) ? ']' : '}';
  return nullptr;
}

[[gnu::noinline]] void append_scalar(const Type& type, Datum value, std::string& out) {
  if (type.is_floating()) {
    write_json_double(type.id == TypeId::Float ? value.as<float>() : value.as<double>(), out);
  } else if (type.id == TypeId::Decimal && type.width <= kWidestAsDouble) {
    write_json_double(static_cast<double>(value.as<int64_t>()) / double_power_of_ten(type.scale),
                      out);
  } else if (type.is_numeric() || type.id == TypeId::Boolean) {
    out += format_value(type, value);
  } else {
    write_json_string(format_value(type, value), out);
  }
}

size_t count_members_named(JsonNode object, const Schema& fields) {
  size_t count = 0;
  object.for_each([&](Text key, JsonNode /*value*/) {
    count += std::ranges::count(fields, key, &Field::name);
  });
  return count;
}

/// A cast reads strings of JSON without the forms that are not plain.
bool is_plain_spelling(const Type& type, Text text) {
  Scanner in(text);
  in.skip_spaces();
  if (type.id == TypeId::Boolean) {
    return text.size() != 1 || !Text("01ynYN").contains(text[0]);
  }
  if (!type.is_integer() && !type.is_floating()) {
    return true;
  }
  if (in.peek() == '+' || (in.peek() == '0' && is_digit(in.peek(1))) || text.contains('_')) {
    return false;
  }
  if (type.is_floating()) {
    return text.empty() || !is_space(text.back());
  }
  return in.take_word("0x") || text.find_first_of(".eE") == Text::npos;
}

}  // namespace

Text json_of(const Call& call, JsonNode node) {
  std::string json;
  write_json(node, json);
  return call.arena().copy(json);
}

Item text_of(const Call& call, JsonNode node) {
  if (node.is_null()) {
    return std::nullopt;
  }
  return Datum::of_bytes(node.kind() == Kind::String ? call.arena().copy(node.text())
                                                     : json_of(call, node));
}

const char* append_as_json(const Call& call, const Type& type, Item value, std::string& out) {
  if (!value) {
    out += "null";
  } else if (type.is_json()) {
    const Checked<JsonNode> node = parsed(call, value->bytes());
    if (!node) {
      return node.error();
    }
    write_json(*node, out);
  } else if (is_list(type) || is_struct(type) || is_map(type)) {
    return append_container(call, type, *value, out);
  } else {
    append_scalar(type, *value, out);
  }
  return nullptr;
}

JsonReader::JsonReader(const Type& type, Rules rules) : type_(type), rules_(rules) {
  // As in DuckDB, a time in JSON that names no zone is UTC, whatever the script's zone.
  type_.zone = nullptr;
  for (size_t index = 0; type.nested && index < type.nested->children.size(); ++index) {
    children_.emplace_back(type.nested->children[index].type, rules);
  }
  if (type.is_numeric() || type.id == TypeId::Boolean) {
    for (const TypeId from : {TypeId::Boolean, TypeId::BigInt, TypeId::UBigInt, TypeId::Double}) {
      casts_.emplace_back(from, type);
    }
  }
}

Checked<Item> JsonReader::misfit(const char* reason) const {
  return rules_ == Rules::Strict || rules_ == Rules::Cast ? Checked<Item>(trap(reason)) : Item();
}

Checked<Item> JsonReader::read(const Call& call, JsonNode node) const {
  if (node.is_null()) {
    return Item();
  }
  if (type_.nested) {
    return is_struct(type_) ? read_struct(call, node) : read_list(call, node);
  }
  const Item value = read_scalar(call, node);
  return value ? value : misfit("a value in JSON that cannot be converted");
}

/// Also a MAP, of an object.
Checked<Item> JsonReader::read_list(const Call& call, JsonNode node) const {
  const bool has_keys = is_map(type_);
  if (has_keys ? !node.is_object() : !node.is_array()) {
    return misfit(has_keys ? "JSON that is no object" : "JSON that is no array");
  }
  const std::span<Item> items = new_items(node.size() * children_.size(), call.arena());
  Checked<Item> item;
  size_t count = 0;
  node.all_of([&](Text key, JsonNode child) {
    if (has_keys) {
      items[count++] = parse_value(children_[0].type_, call.arena().copy(key), call.arena());
    }
    if (has_keys && !items[count - 1]) {
      item = trap("a key in JSON that cannot be converted");
      return false;
    }
    item = children_.back().read(call, child);
    items[count++] = item.value_or(Item());
    return item.has_value();
  });
  return item ? Datum::of_bytes(encode_nested(*type_.nested, items, call.arena())) : item;
}

Checked<Item> JsonReader::read_struct(const Call& call, JsonNode node) const {
  const Schema& fields = type_.nested->children;
  if (const Checked<Item> none = node.is_object() ? Item() : misfit("JSON that is no object");
      !none) {
    return none;
  }
  const std::span<Item> items = new_items(fields.size(), call.arena());
  for (size_t index = 0; index < fields.size(); ++index) {
    const std::optional<JsonNode> member = node.member(fields[index].name);
    const Checked<Item> item = member ? children_[index].read(call, *member)
                                      : misfit("an object that lacks a field's key");
    if (!item) {
      return item;
    }
    items[index] = *item;
  }
  if (rules_ == Rules::Cast && node.size() > fields.size()) {
    return trap("an object with a key that is unknown or repeated");
  }
  if (rules_ == Rules::Strict && count_members_named(node, fields) > fields.size()) {
    return trap("an object with a key that is repeated");
  }
  return Datum::of_bytes(encode_nested(*type_.nested, items, call.arena()));
}

Item JsonReader::read_scalar(const Call& call, JsonNode node) const {
  if (type_.is_json()) {
    return Datum::of_bytes(json_of(call, node));
  }
  const Kind kind = node.kind();
  if (type_.id == TypeId::Varchar && kind == Kind::Double) {
    return Datum::of_bytes(
        call.arena().copy(format_value(TypeId::Double, Datum::of(node.number<double>()))));
  }
  if (type_.id == TypeId::Varchar || type_.id == TypeId::Blob) {
    return text_of(call, node);
  }
  if (kind == Kind::String || (kind == Kind::Verbatim && type_.is_numeric())) {
    const bool may_fit = rules_ == Rules::Lenient || is_plain_spelling(type_, node.text());
    return may_fit ? parse_value(type_, node.text(), call.arena()) : std::nullopt;
  }
  if (casts_.empty() || kind > Kind::Double) {
    return std::nullopt;
  }
  const Datum value =
      kind == Kind::Boolean ? Datum::of(node.boolean()) : Datum::of(node.number<uint64_t>());
  return casts_[std::to_underlying(kind) - std::to_underlying(Kind::Boolean)]
      .apply(call.context, value)
      .value_or(Item());
}

}  // namespace tenon::functions
