#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tenon {

enum class TypeId : uint8_t {
  Null,  ///< Of the bare literal NULL, until the binder gives it a type.
  Boolean,
  TinyInt,
  SmallInt,
  Integer,
  BigInt,
  HugeInt,
  UTinyInt,
  USmallInt,
  UInteger,
  UBigInt,
  Float,
  Double,
  Decimal,
  Varchar,
  Blob,
  Uuid,
  Date,
  Timestamp,
  TimestampTz,
  Interval,
  Time,
  TimestampNs,
  Json,
  /// JSON from a file whose values are of several kinds. SQL sees the VARCHAR that `->>` would
  /// give, but JSON functions and JSON output see the value.
  LooseJson,
  Inet,
  Nested,  ///< STRUCT, LIST, MAP or any other Arrow type, held as encoded bytes.
  // No value has these types. They are parameters in the function table.
  AnyList,
  AnyStruct,
  AnyMap,
  Bit,
};

/// How a value is held in columns, in rows and in registers.
///
/// BOOLEAN is one byte, 0 or 1. DECIMAL is the unscaled integer: Int64 up to 18 digits, else
/// Int128. UUID is an unsigned number whose first hex digit is the highest. DATE counts days and
/// TIMESTAMP microseconds from 1970; the largest value and its negation are the infinities.
/// TIME counts microseconds from midnight. INTERVAL is the struct `Interval`, and INET is as in
/// common/text/inet.h.
enum class Storage : uint8_t { Bool, Int8, Int16, Int32, Int64, Int128, Float32, Float64, Bytes };

struct NestedType;
class Zone;

struct Type {
  TypeId id = TypeId::Null;
  uint8_t width = 0;  ///< Of a DECIMAL.
  uint8_t scale = 0;
  std::shared_ptr<const NestedType> nested;
  /// In which a TIMESTAMPTZ is read, shown and reckoned with; null for UTC. It is the script's
  /// setting, and no part of the type's identity.
  const Zone* zone = nullptr;

  Type() = default;
  Type(TypeId type_id) : id(type_id) {}
  static Type decimal(int width, int scale);

  bool operator==(const Type& other) const;

  /// DuckDB's name for the type.
  std::string name() const;
  Storage storage() const;

  bool is_integer() const { return id >= TypeId::TinyInt && id <= TypeId::UBigInt; }
  bool is_unsigned() const { return id >= TypeId::UTinyInt && id <= TypeId::UBigInt; }
  bool is_floating() const { return id == TypeId::Float || id == TypeId::Double; }
  bool is_numeric() const { return id >= TypeId::TinyInt && id <= TypeId::Decimal; }
  bool is_timestamp() const { return id == TypeId::Timestamp || id == TypeId::TimestampTz; }
  /// A DATE, or a timestamp of any kind.
  bool is_moment() const {
    return id == TypeId::Date || is_timestamp() || id == TypeId::TimestampNs;
  }
  bool is_json() const { return id == TypeId::Json || id == TypeId::LooseJson; }
  bool is_bytes() const { return storage() == Storage::Bytes; }
};

/// The size of one value, or 0 for Bytes.
constexpr size_t size_of(Storage storage) {
  switch (storage) {
    case Storage::Bool:
    case Storage::Int8:
      return 1;
    case Storage::Int16:
      return 2;
    case Storage::Int32:
    case Storage::Float32:
      return 4;
    case Storage::Int64:
    case Storage::Float64:
      return 8;
    case Storage::Int128:
      return 16;
    default:
      return 0;
  }
}

/// How many steps of a timestamp of this type make a microsecond.
inline int64_t ticks_of(const Type& type) {
  return type.id == TypeId::TimestampNs ? 1000 : 1;
}

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field& other) const = default;
};

using Schema = std::vector<Field>;

}  // namespace tenon
