#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "common/type.h"

namespace tenon {

using Int128 = __int128;
using UInt128 = unsigned __int128;

struct Interval {
  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;

  /// Equal intervals have equal lengths, but `1 month -1 day` is not `29 days`.
  Int128 total_micros() const {
    return (((Int128{months} * 30) + days) * 86'400'000'000) + micros;  // A month is 30 days.
  }

  /// A number that orders as DuckDB orders intervals: it carries whole days out of the time and
  /// whole months out of the days, each toward zero, and compares field by field.
  Int128 rank() const {
    constexpr int64_t kDay = 86'400'000'000;
    const int64_t all_days = days + (micros / kDay);
    const int64_t upper = ((months + (all_days / 30)) * 64) + (all_days % 30);
    return (Int128{upper} * (Int128{1} << 38)) + (micros % kDay);
  }
};

/// One value that is not NULL, laid out as its type's Storage from byte 0. Bytes are borrowed: a
/// pointer, then a size. Generated code passes values to helpers in this form.
struct Datum {
  uint64_t low = 0;
  uint64_t high = 0;

  template <typename T>
  static Datum of(T value) {
    static_assert(sizeof(T) <= sizeof(Datum));
    Datum datum;
    std::memcpy(static_cast<void*>(&datum), &value, sizeof value);
    return datum;
  }
  static Datum of_bytes(std::string_view bytes) {
    return {reinterpret_cast<uintptr_t>(bytes.data()), bytes.size()};
  }

  template <typename T>
  T as() const {
    static_assert(sizeof(T) <= sizeof(Datum));
    T value;
    std::memcpy(static_cast<void*>(&value), this, sizeof value);
    return value;
  }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(low), high}; }
};

/// A constant: a typed value, or NULL, that owns its bytes.
class Value {
 public:
  Value() = default;
  /// NULL.
  explicit Value(Type type) : type_(std::move(type)) {}
  Value(Type type, Datum datum) : type_(std::move(type)), is_null_(false) {
    if (type_.is_bytes()) {
      bytes_ = datum.bytes();
    } else {
      std::memcpy(static_cast<void*>(&fixed_), &datum, size_of(type_.storage()));
    }
  }

  const Type& type() const { return type_; }
  bool is_null() const { return is_null_; }
  Datum datum() const { return type_.is_bytes() ? Datum::of_bytes(bytes_) : fixed_; }

  /// Identity of type and bits, not SQL's equality.
  bool operator==(const Value& other) const {
    return type_ == other.type_ && is_null_ == other.is_null_ && fixed_.low == other.fixed_.low &&
           fixed_.high == other.fixed_.high && bytes_ == other.bytes_;
  }

 private:
  Type type_;
  bool is_null_ = true;
  Datum fixed_;
  std::string bytes_;
};

}  // namespace tenon
