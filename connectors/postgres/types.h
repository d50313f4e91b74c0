#pragma once

#include <cstdint>

#include "common/type.h"

namespace tenon::io::postgres {

/// How PostgreSQL sends a value, as far as that matters.
enum class Kind : uint8_t {
  Boolean,
  Integer,
  Float,
  /// A numeric that fits a DECIMAL, and any other.
  Decimal,
  Numeric,
  /// Its binary form is its text.
  Text,
  /// A char(n), whose trailing spaces mean nothing.
  Padded,
  Jsonb,
  Bytea,
  Uuid,
  Date,
  Time,
  Timestamp,
  Interval,
  /// It is read from the text that the server prints.
  Printed,
};

struct SourceType {
  /// Of the elements, if it is an array.
  Kind kind = Kind::Printed;
  /// What it is in tenon, unless the script says otherwise.
  Type natural = TypeId::Varchar;

  bool is_array() const { return natural.nested != nullptr; }
};

/// Text, for a type that has no counterpart, and for one that only the catalogue can explain.
SourceType builtin_type(uint32_t oid, int32_t modifier);

/// Whether every value of `source` is read into `target` without loss, or else refused.
bool holds(const Type& target, const SourceType& source);

}  // namespace tenon::io::postgres
