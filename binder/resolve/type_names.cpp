#include "binder/resolve/type_names.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_set>

#include "binder/resolve/errors.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "frontend/parser.h"

namespace tenon::resolve {
namespace {

struct Spellings {
  TypeId type;
  /// With a bar after each.
  std::string_view names;
};

constexpr std::array<Spellings, 25> kTypes = {{
    {TypeId::Boolean, "boolean|bool|logical|"},
    {TypeId::TinyInt, "tinyint|int1|"},
    {TypeId::SmallInt, "smallint|int2|int16|short|"},
    {TypeId::Integer, "integer|int|int4|int32|integral|signed|"},
    {TypeId::BigInt, "bigint|int8|int64|long|oid|"},
    {TypeId::HugeInt, "hugeint|int128|"},
    {TypeId::UTinyInt, "utinyint|uint8|"},
    {TypeId::USmallInt, "usmallint|uint16|"},
    {TypeId::UInteger, "uinteger|uint32|"},
    {TypeId::UBigInt, "ubigint|uint64|"},
    {TypeId::Float, "float|float4|real|"},
    {TypeId::Double, "double|float8|double precision|"},
    {TypeId::Decimal, "decimal|dec|numeric|"},
    {TypeId::Varchar,
     "varchar|text|string|char|character|bpchar|nchar|nvarchar|char varying|character varying|"},
    {TypeId::Blob, "blob|bytea|binary|varbinary|"},
    {TypeId::Uuid, "uuid|guid|"},
    {TypeId::Date, "date|"},
    {TypeId::Timestamp, "timestamp|datetime|timestamp_us|timestamp without time zone|"},
    {TypeId::TimestampTz, "timestamptz|timestamp with time zone|"},
    {TypeId::Interval, "interval|"},
    {TypeId::Time, "time|time without time zone|"},
    {TypeId::TimestampNs, "timestamp_ns|"},
    {TypeId::Json, "json|"},
    {TypeId::LooseJson, "loose_json|"},
    {TypeId::Inet, "inet|"},
}};

constexpr std::string_view kRefusedTypes =
    "uhugeint|uint128|bignum|varint|bit|bit varying|bitstring|timetz|time_ns|"
    "time with time zone|timestamp_s|timestamp_ms|variant|"
    "geometry|enum|";

/// Removes the first name of a list.
std::string_view take_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find('|'));
  names.remove_prefix(name.size() + 1);
  return name;
}

bool holds(std::string_view names, std::string_view name) {
  while (!names.empty()) {
    if (take_name(names) == name) {
      return true;
    }
  }
  return false;
}

[[noreturn]] void fail_unknown_type(const ast::TypeName& name) {
  if (holds(kRefusedTypes, name.name)) {
    std::string upper = name.name;
    std::ranges::transform(upper, upper.begin(),
                           [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; });
    refuse("the type " + upper, name.span);
  }
  std::vector<std::string> known;
  for (auto [type, names] : kTypes) {
    while (!names.empty()) {
      known.emplace_back(take_name(names));
    }
  }
  fail_with_hint(name.span, suggest_name(name.name, known), "type \"{}\" does not exist",
                 name.name);
}

int modifier(const ast::TypeName& name, size_t index, int absent) {
  if (index >= name.modifiers.size()) {
    return absent;
  }
  const std::string& text = name.modifiers[index];
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail(name.span, "{} is not a valid size for {}", text, name.name);
  }
  return value;
}

Type decimal_type(const ast::TypeName& name) {
  const int width = modifier(name, 0, 18);
  const int scale = modifier(name, 1, name.modifiers.empty() ? 3 : 0);
  if (width < 1 || width > 38) {
    fail(name.span, "the width of a DECIMAL must be between 1 and 38");
  }
  if (scale > width) {
    fail(name.span, "the scale of a DECIMAL cannot be greater than its width");
  }
  return Type::decimal(width, scale);
}

/// A type that is written with one number after it.
Type sized_type(const ast::TypeName& name, TypeId id) {
  const int size = modifier(name, 0, 0);
  if (name.modifiers.size() == 1) {
    if (id == TypeId::Varchar) {
      return id;
    }
    if (name.name == "float" && size >= 1 && size <= 53) {
      return size <= 24 ? TypeId::Float : TypeId::Double;
    }
    if (id == TypeId::Timestamp && size >= 4 && size <= 9) {
      return size <= 6 ? id : TypeId::TimestampNs;
    }
    if (id == TypeId::Timestamp || id == TypeId::TimestampTz) {
      refuse("a TIMESTAMP of this precision", name.span,
             "a TIMESTAMP counts microseconds, and a TIMESTAMP_NS nanoseconds");
    }
  }
  fail(name.span, "the type {} does not take this size", name.name);
}

[[gnu::noinline]] Type scalar_type(const ast::TypeName& name) {
  const auto* found = std::ranges::find_if(
      kTypes, [&](const Spellings& spellings) { return holds(spellings.names, name.name); });
  if (found == kTypes.end()) {
    fail_unknown_type(name);
  }
  if (found->type == TypeId::Decimal) {
    return decimal_type(name);
  }
  return name.modifiers.empty() ? found->type : sized_type(name, found->type);
}

[[gnu::noinline]] Type nested_type(const ast::TypeName& name, Schema children) {
  if (name.name == "list") {
    return list_type(children[0].type);
  }
  if (name.name == "map") {
    return map_type(children[0].type, children[1].type);
  }
  std::unordered_set<std::string> seen;
  for (const Field& field : children) {
    if (!seen.insert(lower_ascii(field.name)).second) {
      fail(name.span, "the STRUCT has two fields named \"{}\"", field.name);
    }
  }
  return struct_type(std::move(children));
}

}  // namespace

Type type_named(std::string_view text, Span span) {
  try {
    if (const std::optional<ast::TypeName> name = frontend::parse_type(text)) {
      return resolve_type(*name);
    }
  } catch (const Error& error) {
    throw Error(error.kind(), error.message(), span, error.hint());
  }
  fail(span, "'{}' is not a type", printable(text));
}

Type resolve_type(const ast::TypeName& name) {
  if (name.children.empty()) {
    return scalar_type(name);
  }
  Schema children;
  for (const auto& child : name.children) {
    children.push_back({child.field, resolve_type(child)});
  }
  return nested_type(name, std::move(children));
}

}  // namespace tenon::resolve
