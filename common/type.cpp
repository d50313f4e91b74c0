#include "common/type.h"

#include <array>
#include <string_view>

#include <fmt/format.h>

#include "common/nested_type.h"

namespace tenon {
namespace {

constexpr int kWidestInt64Decimal = 18;

struct TypeFacts {
  std::string_view name;
  Storage storage;
};

/// In the order of TypeId.
constexpr std::array<TypeFacts, 31> kFacts = {{
    {"\"NULL\"", Storage::Int32},
    {"BOOLEAN", Storage::Bool},
    {"TINYINT", Storage::Int8},
    {"SMALLINT", Storage::Int16},
    {"INTEGER", Storage::Int32},
    {"BIGINT", Storage::Int64},
    {"HUGEINT", Storage::Int128},
    {"UTINYINT", Storage::Int8},
    {"USMALLINT", Storage::Int16},
    {"UINTEGER", Storage::Int32},
    {"UBIGINT", Storage::Int64},
    {"FLOAT", Storage::Float32},
    {"DOUBLE", Storage::Float64},
    {"DECIMAL", Storage::Int64},
    {"VARCHAR", Storage::Bytes},
    {"BLOB", Storage::Bytes},
    {"UUID", Storage::Int128},
    {"DATE", Storage::Int32},
    {"TIMESTAMP", Storage::Int64},
    {"TIMESTAMP WITH TIME ZONE", Storage::Int64},
    {"INTERVAL", Storage::Int128},
    {"TIME", Storage::Int64},
    {"TIMESTAMP_NS", Storage::Int64},
    {"JSON", Storage::Bytes},
    {"LOOSE_JSON", Storage::Bytes},
    {"INET", Storage::Bytes},
    {"", Storage::Bytes},
    {"LIST", Storage::Bytes},
    {"STRUCT", Storage::Bytes},
    {"MAP", Storage::Bytes},
    {"BIT", Storage::Bytes},
}};

}  // namespace

Type Type::decimal(int width, int scale) {
  Type type(TypeId::Decimal);
  type.width = static_cast<uint8_t>(width);
  type.scale = static_cast<uint8_t>(scale);
  return type;
}

bool Type::operator==(const Type& other) const {
  if (id != other.id || width != other.width || scale != other.scale) {
    return false;
  }
  return nested == other.nested || (nested && other.nested && *nested == *other.nested);
}

std::string Type::name() const {
  if (id == TypeId::Decimal) {
    return fmt::format("DECIMAL({},{})", width, scale);
  }
  return nested ? nested->name() : std::string(kFacts[static_cast<size_t>(id)].name);
}

Storage Type::storage() const {
  return width > kWidestInt64Decimal ? Storage::Int128 : kFacts[static_cast<size_t>(id)].storage;
}

}  // namespace tenon
