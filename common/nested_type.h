#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/type.h"
#include "common/value.h"

namespace tenon {

/// How a field was spelled in an Arrow schema, beyond what its Type says.
struct ArrowSpelling {
  std::string format;
  /// In the binary form of the Arrow C Data Interface. It names an extension type.
  std::string metadata;
  bool nullable = true;

  bool operator==(const ArrowSpelling& other) const = default;
};

/// A type with parts, or one of Arrow's that tenon only carries. Each value is encoded as one
/// string of bytes, so tables, checkpoints and kernels treat it as they treat a BLOB.
struct NestedType {
  enum class Kind { Struct, List, Map, Union, Other };

  Kind kind = Kind::Other;
  /// A STRUCT's fields, a LIST's element, a MAP's key and value, or a UNION's members.
  Schema children;
  /// The Arrow format string that the column leaves with.
  std::string format;
  /// Of an Arrow extension type.
  std::string metadata;
  /// One for each child if the type came from Arrow, else none.
  std::vector<ArrowSpelling> child_spellings;

  bool operator==(const NestedType& other) const = default;

  /// DuckDB's name for the type.
  std::string name() const;

  /// The type of item `index` of a value. A MAP's items are keys and values by turns.
  const Type& item_type(size_t index) const {
    return children[index < children.size() ? index : index % children.size()].type;
  }
};

Type struct_type(Schema fields);
Type list_type(Type element);
Type map_type(Type key, Type value);

inline bool is_kind(const Type& type, NestedType::Kind kind) {
  return type.nested && type.nested->kind == kind;
}
inline bool is_list(const Type& type) {
  return is_kind(type, NestedType::Kind::List);
}
inline bool is_struct(const Type& type) {
  return is_kind(type, NestedType::Kind::Struct);
}
inline bool is_map(const Type& type) {
  return is_kind(type, NestedType::Kind::Map);
}
inline const Type& element_of(const Type& list) {
  return list.nested->children[0].type;
}

/// Arrow's type of a column that holds only NULLs.
inline bool is_arrow_null(const Type& type) {
  return type.nested && type.nested->format == "n";
}

/// One of Arrow's times of day. It is carried as it came, and is a TIME once it is computed on.
inline bool is_arrow_time(const Type& type) {
  return type.nested && type.nested->format.starts_with("tt");
}

/// Whether `matches` holds for the type, or for one within it.
bool has_part(const Type& type, const std::function<bool(const Type&)>& matches);

/// `type` with `map` applied to each part that has no parts.
Type map_leaves(const Type& type, const std::function<Type(const Type&)>& map);

/// `type` with each TIMESTAMPTZ in it set to the zone.
Type in_zone(const Type& type, const Zone* zone);

/// For each child of `declared`, its place among the children, named `found`, of other data of
/// that kind; nothing if one is missing. A STRUCT's fields are found by name, in any order.
std::optional<std::vector<size_t>> match_children(const NestedType& declared,
                                                  const std::vector<std::string_view>& found);

/// Field `index` of an encoded STRUCT, or nothing if it is NULL. Bytes point into `encoded`.
std::optional<Datum> struct_field(const NestedType& type, std::string_view encoded, size_t index);

}  // namespace tenon
