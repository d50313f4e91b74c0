#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenon::io::avro {

enum class Kind : uint8_t {
  Null,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Bytes,
  String,
  Record,
  Enum,
  Array,
  Map,
  Fixed,
  Union,
};

/// As a schema spells it.
std::string_view name_of(Kind kind);

enum class Logical : uint8_t {
  None,
  Decimal,
  BigDecimal,
  Uuid,
  Date,
  Time,
  Timestamp,
  LocalTimestamp,
  Duration,
};

struct Node;

struct Member {
  std::string name;
  std::vector<std::string> aliases;
  const Node* type = nullptr;
  /// Its default, in the binary encoding.
  std::optional<std::string> fallback;
};

/// One type of a schema. Records may refer to themselves, so nodes form a graph.
struct Node {
  Kind kind = Kind::Null;
  Logical logical = Logical::None;
  /// Of a time or a timestamp, in nanoseconds.
  int64_t unit = 0;
  int precision = 0;
  int scale = 0;
  /// Of a fixed.
  size_t size = 0;
  /// Of a named type, with its namespace.
  std::string name;
  /// What Kafka Connect calls the type, or empty.
  std::string connect_name;
  std::vector<std::string> symbols;
  std::vector<Member> members;
  /// A union's branches, an array's items or a map's values.
  std::vector<const Node*> parts;

  /// `T` for a union of `T` and null; else itself.
  const Node& without_null() const;
  /// The member of that name, or else of that name in another letter case; or null.
  const Member* member(std::string_view wanted) const;
};

/// A schema, with those that it refers to.
class Definition {
 public:
  Definition() = default;
  /// Nodes point at each other.
  Definition(const Definition&) = delete;
  Definition& operator=(const Definition&) = delete;

  /// Adds a schema, which may use the names of those before it. Throws Damage.
  void add(std::string_view json);
  /// Of the last one added.
  const Node& root() const { return *root_; }

 private:
  class Parser;

  std::deque<Node> nodes_;
  std::map<std::string, const Node*> named_;
  const Node* root_ = nullptr;
};

}  // namespace tenon::io::avro
