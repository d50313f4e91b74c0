#include "connectors/postgres/types.h"

#include <algorithm>
#include <array>

#include "common/text/numbers.h"

namespace tenon::io::postgres {
namespace {

struct Builtin {
  uint32_t oid;
  Kind kind;
  TypeId natural;
};

constexpr uint32_t kNumericOid = 1700;
constexpr auto kBuiltins = std::to_array<Builtin>({
    {16, Kind::Boolean, TypeId::Boolean},
    {17, Kind::Bytea, TypeId::Blob},
    {19, Kind::Text, TypeId::Varchar},  // name
    {20, Kind::Integer, TypeId::BigInt},
    {21, Kind::Integer, TypeId::SmallInt},
    {23, Kind::Integer, TypeId::Integer},
    {25, Kind::Text, TypeId::Varchar},
    {26, Kind::Printed, TypeId::UInteger},  // oid
    {114, Kind::Text, TypeId::Json},
    {650, Kind::Printed, TypeId::Inet},  // cidr
    {700, Kind::Float, TypeId::Float},
    {701, Kind::Float, TypeId::Double},
    {869, Kind::Printed, TypeId::Inet},
    {1042, Kind::Padded, TypeId::Varchar},
    {1043, Kind::Text, TypeId::Varchar},
    {1082, Kind::Date, TypeId::Date},
    {1083, Kind::Time, TypeId::Time},
    {1114, Kind::Timestamp, TypeId::Timestamp},
    {1184, Kind::Timestamp, TypeId::TimestampTz},
    {1186, Kind::Interval, TypeId::Interval},
    {2950, Kind::Uuid, TypeId::Uuid},
    {3802, Kind::Jsonb, TypeId::Json},
});

SourceType numeric_type(int32_t modifier) {
  // Less a header of 4, it is the width above the scale. A negative scale reads as a large one.
  const int width = (modifier - 4) >> 16;
  const int scale = (modifier - 4) & 0xffff;
  if (width < 1 || width > kWidestDecimal || scale > width) {
    return {Kind::Numeric, TypeId::Double};
  }
  return {Kind::Decimal, Type::decimal(width, scale)};
}

}  // namespace

SourceType builtin_type(uint32_t oid, int32_t modifier) {
  if (oid == kNumericOid) {
    return numeric_type(modifier);
  }
  const auto* found = std::ranges::find(kBuiltins, oid, &Builtin::oid);
  return found == kBuiltins.end() ? SourceType{} : SourceType{found->kind, found->natural};
}

bool holds(const Type& target, const SourceType& source) {
  const Type& natural = source.natural;
  return target == natural || target.id == TypeId::Varchar ||
         (target.is_integer() && natural.is_integer()) ||
         (target.id == TypeId::Decimal && natural.id == TypeId::Decimal &&
          target.scale >= natural.scale);
}

}  // namespace tenon::io::postgres
