#include "connectors/formats/avro/defaults.h"

#include <algorithm>

#include "connectors/formats/avro/json_members.h"
#include "connectors/formats/avro/wire.h"

namespace tenon::io::avro {
namespace {

constexpr size_t kMostDefaultWork = size_t{16} << 20;

/// In a default, each code point up to 255 stands for a byte.
std::optional<std::string> latin1_bytes(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    if (lead > 0xc3) {
      return std::nullopt;
    }
    bytes += static_cast<char>(lead < 0x80 ? lead : (lead << 6) | (text[++i] & 0x3f));
  }
  return bytes;
}

bool put_default_text(const Node& type, std::string_view text, std::string& out) {
  if (type.kind == Kind::String) {
    put_bytes(text, out);
    return true;
  }
  if (type.kind == Kind::Enum) {
    const auto symbol = std::ranges::find(type.symbols, text);
    put_long(symbol - type.symbols.begin(), out);
    return symbol != type.symbols.end();
  }
  const std::optional<std::string> bytes = latin1_bytes(text);
  if (bytes && type.kind == Kind::Bytes) {
    put_bytes(*bytes, out);
    return true;
  }
  out += bytes.value_or("");
  return bytes && type.kind == Kind::Fixed && bytes->size() == type.size;
}

bool put_default_number(const Node& type, JsonNode json, std::string& out) {
  const std::optional<int64_t> whole = whole_number(json);
  if (type.kind == Kind::Int || type.kind == Kind::Long) {
    put_long(whole.value_or(0), out);
    return whole && (type.kind == Kind::Long || *whole == static_cast<int32_t>(*whole));
  }
  if (!whole && json.kind() != JsonNode::Kind::Double) {
    return false;
  }
  const double number = whole ? static_cast<double>(*whole) : json.number<double>();
  type.kind == Kind::Float ? put_raw(static_cast<float>(number), out) : put_raw(number, out);
  return true;
}

}  // namespace

std::optional<std::string> DefaultEncoder::encode(const Node& type, JsonNode json) {
  std::string bytes;
  return put(type, json, bytes) ? std::optional(bytes) : std::nullopt;
}

void DefaultEncoder::count_work(size_t steps) {
  work_ += steps;
  if (work_ > kMostDefaultWork) {
    throw Damage("the defaults of the schema are too large");
  }
}

bool DefaultEncoder::put(const Node& type, JsonNode json, std::string& out) {
  const bool is_text = json.kind() == JsonNode::Kind::String;
  count_work(1 + type.symbols.size() + (is_text ? json.text().size() : 0));
  switch (type.kind) {
    case Kind::Null:
      return json.is_null();
    case Kind::Boolean:
      out += static_cast<char>(json.boolean());
      return json.kind() == JsonNode::Kind::Boolean;
    case Kind::Int:
    case Kind::Long:
    case Kind::Float:
    case Kind::Double:
      return put_default_number(type, json, out);
    case Kind::Record:
      return json.is_object() && put_record(type, json, out);
    case Kind::Array:
      return json.is_array() && put_items(type, json, out);
    case Kind::Map:
      return json.is_object() && put_items(type, json, out);
    case Kind::Union:
      return put_branch(type, json, out);
    default:
      return is_text && put_default_text(type, json.text(), out);
  }
}

bool DefaultEncoder::put_record(const Node& type, JsonNode json, std::string& out) {
  return std::ranges::all_of(type.members, [&](const Member& member) {
    count_work(1 + json.size());
    if (const std::optional<JsonNode> given = json.member(member.name)) {
      return put(*member.type, *given, out);
    }
    if (member.fallback) {
      count_work(member.fallback->size());
      out += *member.fallback;
    }
    return member.fallback.has_value();
  });
}

bool DefaultEncoder::put_items(const Node& type, JsonNode json, std::string& out) {
  if (json.size() > 0) {
    put_long(static_cast<int64_t>(json.size()), out);
  }
  const bool fits = json.all_of([&](std::string_view key, JsonNode item) {
    if (type.kind == Kind::Map) {
      count_work(key.size());
      put_bytes(key, out);
    }
    return put(*type.parts[0], item, out);
  });
  put_long(0, out);
  return fits;
}

bool DefaultEncoder::put_branch(const Node& type, JsonNode json, std::string& out) {
  const size_t start = out.size();
  for (int64_t branch = 0; branch < std::ssize(type.parts); ++branch) {
    out.resize(start);
    put_long(branch, out);
    if (put(*type.parts[branch], json, out)) {
      return true;
    }
  }
  return false;
}

}  // namespace tenon::io::avro
