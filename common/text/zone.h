#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/value.h"

namespace tenon {

/// A time zone of the system's tz database. Times and offsets are in microseconds.
class Zone {
 public:
  /// Takes a name in any letter case, or `UTC+2`. Null if there is none. A zone is never freed.
  static const Zone* find(std::string_view name);

  /// Why `find` may give null, for a person.
  static std::string_view hint();

  virtual ~Zone() = default;

  virtual const std::string& name() const = 0;

  /// East of UTC.
  virtual int64_t offset_at(Int128 instant) const = 0;

  /// When the zone's clocks show `local`. As in DuckDB, a time that they skip is read by the offset
  /// before the change, and one that they repeat is the later.
  virtual Int128 instant_of(Int128 local) const = 0;

  /// No two of its offsets differ by more.
  virtual int64_t spread() const = 0;
};

}  // namespace tenon
