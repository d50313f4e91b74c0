#include "connectors/formats/avro/definition.h"

#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/text/json_node.h"
#include "connectors/formats/avro/defaults.h"
#include "connectors/formats/avro/json_members.h"
#include "connectors/formats/avro/wire.h"
#include "connectors/formats/text/field_parser.h"

namespace tenon::io::avro {
namespace {

/// In the order of Kind.
constexpr auto kKindNames =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes",
                                     "string", "record", "enum", "array", "map", "fixed", "union"});

struct LogicalType {
  std::string_view name;
  Kind kind;
  Logical logical;
  int64_t unit = 0;
  /// The size that a fixed must have, if it matters.
  size_t size = 0;
};

constexpr auto kLogicalTypes = std::to_array<LogicalType>({
    {"decimal", Kind::Bytes, Logical::Decimal},
    {"decimal", Kind::Fixed, Logical::Decimal},
    {"big-decimal", Kind::Bytes, Logical::BigDecimal},
    {"uuid", Kind::String, Logical::Uuid},
    {"uuid", Kind::Fixed, Logical::Uuid, 0, 16},
    {"duration", Kind::Fixed, Logical::Duration, 0, 12},
    {"date", Kind::Int, Logical::Date},
    {"time-millis", Kind::Int, Logical::Time, 1'000'000},
    {"time-micros", Kind::Long, Logical::Time, 1'000},
    {"timestamp-millis", Kind::Long, Logical::Timestamp, 1'000'000},
    {"timestamp-micros", Kind::Long, Logical::Timestamp, 1'000},
    {"timestamp-nanos", Kind::Long, Logical::Timestamp, 1},
    {"local-timestamp-millis", Kind::Long, Logical::LocalTimestamp, 1'000'000},
    {"local-timestamp-micros", Kind::Long, Logical::LocalTimestamp, 1'000},
    {"local-timestamp-nanos", Kind::Long, Logical::LocalTimestamp, 1},
});

constexpr int64_t kMostPrecision = 2000;

[[noreturn]] void fail_schema(std::string_view problem) {
  throw Damage(fmt::format("the schema is not valid Avro: {}", problem));
}

std::vector<std::string> strings_at(JsonNode object, std::string_view name) {
  std::vector<std::string> strings;
  if (const std::optional<JsonNode> list = object.member(name)) {
    list->for_each([&](std::string_view /*key*/, JsonNode item) {
      if (item.kind() != JsonNode::Kind::String) {
        fail_schema(fmt::format("its {} are not strings", name));
      }
      strings.emplace_back(item.text());
    });
  }
  return strings;
}

JsonNode required(JsonNode object, std::string_view name) {
  const std::optional<JsonNode> value = object.member(name);
  if (!value) {
    fail_schema(fmt::format("a type or a field has no \"{}\"", name));
  }
  return *value;
}

/// The specification says to ignore a logical type that is unknown or invalid.
void set_logical(JsonNode json, Node& node) {
  const std::string name = string_at(json, "logicalType");
  const auto* found = std::ranges::find_if(kLogicalTypes, [&](const LogicalType& type) {
    return type.name == name && type.kind == node.kind &&
           (type.size == 0 || type.size == node.size);
  });
  if (found == kLogicalTypes.end()) {
    return;
  }
  if (found->logical == Logical::Decimal) {
    const int64_t precision = json.member("precision").and_then(whole_number).value_or(0);
    const int64_t scale = json.member("scale").and_then(whole_number).value_or(0);
    if (precision < 1 || precision > kMostPrecision || scale < 0 || scale > precision) {
      return;
    }
    node.precision = static_cast<int>(precision);
    node.scale = static_cast<int>(scale);
  }
  node.logical = found->logical;
  node.unit = found->unit;
}

std::string full_name(const std::string& name, const std::string& space) {
  return name.contains('.') || space.empty() ? name : space + '.' + name;
}

}  // namespace

class Definition::Parser {
 public:
  explicit Parser(Definition& definition) : definition_(definition) {}

  const Node* parse(JsonNode json, const std::string& space) {
    if (json.is_array()) {
      return parse_union(json, space);
    }
    if (json.is_object()) {
      return parse_object(json, space);
    }
    if (json.kind() != JsonNode::Kind::String) {
      fail_schema("a type is no string, object or array");
    }
    const std::string name(json.text());
    const std::optional<Kind> kind = kind_named(name);
    return kind && *kind < Kind::Record ? &add_node(*kind) : find(name, space);
  }

  /// It comes last, since a default may be of a record that was not complete yet.
  void encode_defaults() {
    DefaultEncoder encoder;
    for (const auto& [record, index, json] : defaults_) {
      Member& member = record->members[index];
      member.fallback = encoder.encode(*member.type, json);
    }
  }

 private:
  struct Default {
    Node* record;
    size_t member;
    JsonNode json;
  };

  static std::optional<Kind> kind_named(std::string_view name) {
    const auto* found = std::ranges::find(kKindNames, name == "error" ? "record" : name);
    return found >= kKindNames.end() - 1
               ? std::nullopt
               : std::optional(static_cast<Kind>(found - kKindNames.begin()));
  }

  Node& add_node(Kind kind) { return definition_.nodes_.emplace_back(Node{.kind = kind}); }

  const Node* find(const std::string& name, const std::string& space) const {
    for (const std::string& candidate : {full_name(name, space), name}) {
      if (const auto found = definition_.named_.find(candidate);
          found != definition_.named_.end()) {
        return found->second;
      }
    }
    fail_schema(fmt::format("the type {} is not defined", excerpt(name)));
  }

  const Node* parse_union(JsonNode json, const std::string& space) {
    Node& node = add_node(Kind::Union);
    json.for_each([&](std::string_view /*key*/, JsonNode branch) {
      node.parts.push_back(parse(branch, space));
      if (node.parts.back()->kind == Kind::Union) {
        fail_schema("a union holds a union");
      }
    });
    return &node;
  }

  const Node* parse_object(JsonNode json, const std::string& space) {
    const std::optional<Kind> kind = kind_named(string_at(json, "type"));
    if (!kind) {
      return parse(required(json, "type"), space);
    }
    Node& node = add_node(*kind);
    node.connect_name = string_at(json, "connect.name");
    if (kind == Kind::Array || kind == Kind::Map) {
      node.parts = {parse(required(json, kind == Kind::Array ? "items" : "values"), space)};
    } else if (kind == Kind::Record) {
      parse_members(required(json, "fields"), define(json, space, node), node);
    } else if (kind == Kind::Enum) {
      define(json, space, node);
      node.symbols = strings_at(json, "symbols");
    } else if (kind == Kind::Fixed) {
      define(json, space, node);
      const int64_t size = whole_number(required(json, "size")).value_or(-1);
      if (size < 0) {
        fail_schema("the size of a fixed is no count of bytes");
      }
      node.size = size;
    }
    set_logical(json, node);
    return &node;
  }

  /// Gives the namespace of what the type holds.
  std::string define(JsonNode json, const std::string& space, Node& node) {
    const std::string name = string_at(json, "name");
    if (name.empty()) {
      fail_schema("a record, an enum or a fixed has no name");
    }
    node.name = full_name(name, json.member("namespace") ? string_at(json, "namespace") : space);
    if (node.name.size() > kLongestName) {
      fail_schema(fmt::format("a name is longer than {} bytes", kLongestName));
    }
    if (!defined_.insert(node.name).second) {
      fail_schema(fmt::format("the type {} is defined twice", excerpt(node.name)));
    }
    definition_.named_[node.name] = &node;
    const size_t dot = node.name.rfind('.');
    return node.name.substr(0, dot == std::string::npos ? 0 : dot);
  }

  void parse_members(JsonNode fields, const std::string& space, Node& record) {
    if (!fields.is_array() || fields.size() > limits::kColumns) {
      fail_schema(fmt::format("a record's fields are no array of at most {}", limits::kColumns));
    }
    std::set<std::string> names;
    fields.for_each([&](std::string_view /*key*/, JsonNode field) {
      std::string name = string_at(field, "name");
      if (name.empty() || name.size() > kLongestName || name.contains('\0') ||
          !names.insert(name).second) {
        fail_schema(fmt::format("the name {} of a field is unfit or repeated", excerpt(name)));
      }
      const Node* type = parse(required(field, "type"), space);
      if (const std::optional<JsonNode> fallback = field.member("default")) {
        defaults_.push_back({&record, record.members.size(), *fallback});
      }
      record.members.push_back({std::move(name), strings_at(field, "aliases"), type});
    });
  }

  /// Names are copied for each use of their type.
  static constexpr size_t kLongestName = 1024;

  Definition& definition_;
  std::set<std::string> defined_;
  std::vector<Default> defaults_;
};

std::string_view name_of(Kind kind) {
  return kKindNames[std::to_underlying(kind)];
}

const Node& Node::without_null() const {
  const auto has_value = [](const Node* branch) { return branch->kind != Kind::Null; };
  const bool is_optional =
      kind == Kind::Union && parts.size() <= 2 && std::ranges::count_if(parts, has_value) == 1;
  return is_optional ? **std::ranges::find_if(parts, has_value) : *this;
}

const Member* Node::member(std::string_view wanted) const {
  auto found = std::ranges::find(members, wanted, &Member::name);
  if (found == members.end()) {
    found = std::ranges::find_if(members,
                                 [&](const Member& any) { return same_name(any.name, wanted); });
  }
  return found == members.end() ? nullptr : &*found;
}

void Definition::add(std::string_view json) {
  if (json.size() > limits::kSqlBytes) {
    throw Damage(fmt::format("the schema is longer than {} MiB", limits::kSqlBytes >> 20));
  }
  std::shared_ptr<void> holder;
  const auto parsed = parse_json(json, holder);
  if (!parsed) {
    fail_schema(fmt::format("it is {}", parsed.error()));
  }
  Parser parser(*this);
  root_ = parser.parse(*parsed, "");
  parser.encode_defaults();
}

}  // namespace tenon::io::avro
