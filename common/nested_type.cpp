#include "common/nested_type.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "common/keywords.h"
#include "common/names.h"

namespace tenon {
namespace {

Type nested_type(NestedType::Kind kind, Schema children, std::string format) {
  Type type(TypeId::Nested);
  type.nested = std::make_shared<NestedType>(kind, std::move(children), std::move(format));
  return type;
}

std::string field_list(const Schema& fields) {
  std::string text;
  for (const Field& field : fields) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", optionally_quoted(field.name),
                        field.type.name());
  }
  return text;
}

std::string name_of_other(const std::string& format) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kNames = {{
      {"tts", "TIME_S"},
      {"ttm", "TIME_MS"},
      {"ttu", "TIME"},
      {"ttn", "TIME_NS"},
      {"tDs", "DURATION_S"},
      {"tDm", "DURATION_MS"},
      {"tDu", "DURATION"},
      {"tDn", "DURATION_NS"},
      {"e", "HALF_FLOAT"},
      {"n", "\"NULL\""},
  }};
  for (const auto& [known, name] : kNames) {
    if (format == known) {
      return std::string(name);
    }
  }
  return fmt::format("ARROW('{}')", format);
}

/// The same letter case goes first, and then the field's `usual` place, so that like names stay
/// apart. Gives the number of names if there is none.
size_t find_field(const std::vector<std::string_view>& names, std::string_view name, size_t usual) {
  for (const bool exactly : {true, false}) {
    const auto is_named = [&](std::string_view other) {
      return exactly ? other == name : same_name(other, name);
    };
    if (usual < names.size() && is_named(names[usual])) {
      return usual;
    }
    if (const auto found = std::ranges::find_if(names, is_named); found != names.end()) {
      return found - names.begin();
    }
  }
  return names.size();
}

}  // namespace

std::string NestedType::name() const {
  switch (kind) {
    case Kind::List:
      return fmt::format("{}[{}]", children[0].type.name(),
                         format.starts_with("+w:") ? format.substr(3) : "");
    case Kind::Map:
      return fmt::format("MAP({}, {})", children[0].type.name(), children[1].type.name());
    case Kind::Struct:
      return fmt::format("STRUCT({})", field_list(children));
    case Kind::Union:
      return fmt::format("UNION({})", field_list(children));
    default:
      return name_of_other(format);
  }
}

Type struct_type(Schema fields) {
  return nested_type(NestedType::Kind::Struct, std::move(fields), "+s");
}

Type list_type(Type element) {
  return nested_type(NestedType::Kind::List, {{"item", std::move(element)}}, "+l");
}

Type map_type(Type key, Type value) {
  return nested_type(NestedType::Kind::Map, {{"key", std::move(key)}, {"value", std::move(value)}},
                     "+m");
}

bool has_part(const Type& type, const std::function<bool(const Type&)>& matches) {
  const auto has_it = [&](const Field& child) { return has_part(child.type, matches); };
  return matches(type) || (type.nested && std::ranges::any_of(type.nested->children, has_it));
}

Type map_leaves(const Type& type, const std::function<Type(const Type&)>& map) {
  if (!type.nested || type.nested->children.empty()) {
    return map(type);
  }
  auto nested = std::make_shared<NestedType>(*type.nested);
  for (Field& child : nested->children) {
    const Type before = std::exchange(child.type, map_leaves(child.type, map));
    if (before != child.type) {
      nested->child_spellings.clear();
    }
  }
  Type mapped(TypeId::Nested);
  mapped.nested = std::move(nested);
  return mapped;
}

Type in_zone(const Type& type, const Zone* zone) {
  const auto is_elsewhere = [zone](const Type& part) {
    return part.id == TypeId::TimestampTz && part.zone != zone;
  };
  if (zone == nullptr || !has_part(type, is_elsewhere)) {
    return type;
  }
  return map_leaves(type, [&](Type leaf) {
    leaf.zone = leaf.id == TypeId::TimestampTz ? zone : nullptr;
    return leaf;
  });
}

std::optional<std::vector<size_t>> match_children(const NestedType& declared,
                                                  const std::vector<std::string_view>& found) {
  using Kind = NestedType::Kind;
  std::vector<size_t> places;
  for (const Field& child : declared.children) {
    const size_t usual = places.size();
    const size_t place =
        declared.kind == Kind::Struct ? find_field(found, child.name, usual) : usual;
    // A value of a UNION names its member by place.
    if (place >= found.size() ||
        (declared.kind == Kind::Union && !same_name(found[place], child.name))) {
      return std::nullopt;
    }
    places.push_back(place);
  }
  return places;
}

}  // namespace tenon
